# SPDX-License-Identifier: GPL-2.0
# eval on what perf stat prints: lines in its formats, and Debian's perf itself
# on simulated PMUs.
# kernels: 6.12
import json
import re
import shutil

import harness
from fake_module import ReaderCase
from harness import cache

CATALOG = harness.ROOT / "module/catalog"
ICE_LAKE = ("--catalog", CATALOG, "--cpuid", "GenuineIntel-6-6A-6")
IPC = "instructions / cycles"


def line(count, event, unit="", before="", percent="100.00", runtime=10**9):
    return f"{before}{count},{unit},{event},{runtime},{percent},,\n"


class Case(ReaderCase):
    def evaluate(self, counts, *args):
        """The values by what stands before them. Sets self.said."""
        done = self.call("eval", "--counts", self.put("counts", counts), *args)
        self.said = done.stderr
        return {" ".join(fields[:-1]): fields[-1] for fields in
                (text.split("\t") for text in done.stdout.splitlines())}

    def values(self, formula, counts, *args):
        values = self.evaluate(
            counts, self.put("file", f"metric m = {formula}\n"), *args)
        return {key[:-1].strip(): float(value)
                for key, value in values.items()}

    def gives(self, formula, counts, wanted, *args):
        if not isinstance(wanted, dict):
            wanted = {"": wanted}
        self.assertEqual((self.values(formula, counts, *args), self.said),
                         (wanted, ""), counts)

    def gives_nan(self, formula, counts, why, *args):
        values = self.values(formula, counts, *args)
        self.assertEqual(set(map(str, values.values())), {"nan"})
        self.assertEqual(self.said.count(why), 1, self.said)


class Lines(Case):
    def test_separators_locales_and_repeats(self):
        for separator in (",", ";", "\t", "|", ":", " ", "::", ", "):
            for point in ".,":
                for noise in ([], ["2.19%"]):
                    text = "# started on Monday\n\n" + "".join(
                        separator.join(
                            field.replace(".", point) for field in
                            [*start, *noise, "12", "100.00", "0.50", "/sec"])
                        + "\r\n" for start in (
                            ["12.25", "msec", "task-clock"],
                            ["<not counted>", "", "branches"],
                            ["49", "", "cycles:u"],
                            ["2", "", "cpu/event=0x3c,umask=1/"]))
                    self.gives(r"task\-clock / cycles:u / "
                               "cpu@event=0x3c,umask=1@", text, 125000)

    def test_json_as_perf_and_as_jq_write_it(self):
        rows = [{"cpu": "3", "counter-value": count, "unit": "", "event": name,
                 "event-runtime": 5, "pcnt-running": 100.0}
                for name, count in (("cycles", "8.000000"),
                                    ("cpu/instructions/", "2.000000"))]
        lines = "".join(json.dumps(row) + "\n" for row in rows)
        for text in (lines, lines.replace(".", ","), lines.replace("/", r"\/"),
                     lines + '{"metric-value" : nan, "metric-unit" : "x"}\n',
                     json.dumps(rows, indent=2)):
            self.gives(IPC, text, {"CPU3": 0.25})

    def test_an_event_is_found_however_it_is_spelt(self):
        for ours, perfs in (
                ("cycles", "cpu-cycles"), ("cycles", "cpu/cycles/"),
                ("cycles", "cycles:ppp"), ("cycles:u", "cycles:upH"),
                ("cycles", "armv8_pmuv3_0/cycles/"), ("TSC", "msr/tsc/"),
                ("UOPS_RETIRED.SLOTS", "uops_retired.slots"),
                ("cpu@UOPS_RETIRED.SLOTS@", "uops_retired.slots"),
                ("cpu@event=60,edge,umask=0@k", "cpu/edge=1,event=0x3c/k"),
                ("sched:sched_switch", "sched:sched_switch"),
                ("imc@event=4@", "uncore_imc/event=0x4/")):
            self.gives(ours, line(7, perfs), 7)
        self.gives("cpu@event=1,umask=2@",
                   line(7, "cpu/event=1,umask=2/").replace(",", ";"), 7)
        for ours, perfs in (("cpu@event=1@", "msr/event=1/"),
                            ("cpu@event=1@", "cpu/event=1,cmask=1/")):
            self.gives_nan(ours, line(7, perfs), "record it with -e cpu/event")

    def test_scales_are_undone(self):
        self.gives(r"power@energy\-pkg@",
                   line("1.50", "power/energy-pkg/", "Joules"), 1.5 * 2**32)
        self.gives("imc@cas_count_read@", line(
            "2.00", "uncore_imc/cas_count_read/", "MiB"), 2 * 2**20 / 64)
        self.gives("duration_time", line(25 * 10**7, "duration_time", "ns"),
                   0.25)
        self.gives_nan("iio@bw@", line("2.00", "uncore_iio/bw/", "MiB"),
                       "scaled uncore_iio/bw/ to MiB")

    def test_intervals_places_and_cgroups(self):
        text = "".join(
            line(count, "cycles", before=f"  {time},S{n},4,")
            + f"  {time},S{n},4,,,,,0.5,more of perf's metrics\n"
            for time in ("0.500000000", "2.500000000", "summary")
            for n, count in enumerate((10, 20)))
        self.gives("cycles / duration_time", text, {
            "0.500000000 S0": 20, "0.500000000 S1": 40, "2.500000000 S0": 5,
            "2.500000000 S1": 10, "summary S0": 4, "summary S1": 8})
        self.gives("cycles * #scope_cpus * #scope_packages / cpu_time",
                   line(10, "cycles", before="S0,4,", runtime=2 * 10**9),
                   {"S0": 20})
        self.gives("cycles", line(1, "cycles,a") + line(2, "cycles,/b"),
                   {"a": 1, "/b": 2})
        self.gives("cycles", line(1, "cycles", before="7z\x1b-12,"),
                   {"7z?-12": 1})

    def test_the_first_interval_of_a_cut_file_has_no_duration(self):
        values = self.values("cycles / duration_time", "".join(
            line(6, "cycles", before=f"{n}.000000000,") for n in (7, 8, 9)))
        self.assertEqual(str(list(values.values())), "[nan, 6.0, 6.0]")

    def test_events_keep_the_cpus_that_they_are_limited_to(self):
        file = self.put("file", "metric m = msr@tsc,cpu=3@ + cs@cpu=1,cpu=2@")
        self.assertEqual(
            self.output("eval", file, "--events"),
            "msr/tsc,cpu=0x3/,cs/cpu=0x1,cpu=0x2/,duration_time\n")
        self.gives("msr@tsc,cpu=3@ / msr@tsc@",
                   line(2, "msr/tsc,cpu=0x3/") + line(8, "msr/tsc/"), 0.25)

    def test_literals_come_from_lines_of_their_own(self):
        text = line(8, "cycles")
        self.gives_nan("cycles * #smt_on", text, "add a line '#smt_on")
        self.gives("cycles * #smt_on", text + "#smt_on 1\n", 8)
        self.gives("#scope_dies", "#num_dies 3\n", 3)
        for counts in (text + line(1, "cs"), "cycles 8\ncs 1\n"):
            self.gives("10 * aggr_nr(cycles) + aggr_nr(cs)",
                       counts + "aggr_nr 2\naggr_nr(CYCLES) 4\n", 42)

    def test_what_cannot_be_right_is_nan(self):
        known = line(1, "instructions")
        for more, why in (
                (line("<not counted>", "cycles"), "did not count cycles"),
                (line("<not supported>", "cycles"), "not supported"),
                (line(4, "cycles:u"), "counted cycles:u"),
                (line(4, "cycles") + line(5, "cycles"), "lines 2 and 3"),
                ("", "record it with -e cycles")):
            self.gives_nan(IPC, known + more, why)
        self.gives_nan("1 / duration_time", known, "-e duration_time")
        self.gives("has_event(cycles)", line("<not supported>", "cycles"), 0)

        cpus = "".join(line(4, "cycles", before=f"CPU{n},") for n in (0, 1))
        cpus += line(8, "imc/x/", before="CPU0,")
        self.gives("imc@x@ / duration_time", cpus, {"CPU0": 8})
        self.gives_nan("imc@x@ / cycles", cpus, "covers more CPUs than cycles")
        self.gives_nan("cycles; scopes core,system", cpus, "'scopes'")

    def test_a_doubtful_value_has_a_warning(self):
        for formula, text, wanted, why in (
                ("cycles", line(4, "cycles", percent="20.00", runtime=2)
                 + line(5, "cycles", percent="30.00", runtime=3), 5, "scaled"),
                (r"task\-clock", line("0.06", "task-clock", "msec"), 60000,
                 "rounded"),
                ("imc@x@", line(1, "uncore_imc_0/x/")
                 + line(2, "uncore_imc_1/x/"), 3, "all the boxes"),
                ("unc_x", line(1, "unc_x [uncore_imc_0]")
                 + line(2, "unc_x [uncore_imc_1]"), 3, "all the boxes")):
            self.assertEqual(self.values(formula, text), {"": wanted})
            self.assertRegex(self.said, f"m: warning: .*{why}")

    def test_kinds_of_core(self):
        def text(big="", small="", percent="100.00"):
            return "".join(
                line(count, f"cpu_{kind}/{event}/", before=place,
                     percent=percent)
                for kind, place, counts in (("core", big, (6, 2, 5)),
                                            ("atom", small, (2, 2, 7)))
                for event, count in zip(("instructions", "cycles", "event=1"),
                                        counts))

        self.gives(IPC, text(), 2)
        self.gives(IPC, text(), 3, "--pmu", "cpu_core")
        self.gives("cpu_atom@event=1@ - cpu_core@cycles@", text(), 5)
        self.gives("cpu@event=1@", text("CPU0,", "CPU1,"),
                   {"CPU0": 5, "CPU1": 7})
        self.gives(IPC, text("CPU0,", "CPU1,"), {"CPU1": 1}, "--pmu=cpu_atom")
        for name in ("cpu_core/cycles:u/", "cpu_core/cycles/u"):
            self.gives("cycles:u", line(3, name), 3, "--pmu", "cpu_core")
        self.gives_nan("cpu@event=1@", text(), "--pmu")
        cut = text("1.000000000,", "1.000000000,") + line(
            2, "cpu_core/cycles/", before="2.000000000,")
        self.assertEqual(str(list(self.values("cycles", cut).values())),
                         "[4.0, nan]")
        self.gives_nan("cycles", line(3, "cpu_core/cycles/"), "--pmu")
        self.gives_nan(IPC, text(percent="50.00"), "cannot be added")
        self.gives_nan("cs / cycles", text() + line(1, "cs"), "drop --pmu",
                       "--pmu", "cpu_core")

    def test_a_bad_file_is_refused(self):
        good = line(1, "cycles")
        for text, why in (
                ("Hello, world\n" + good, "line 1 is no count of perf"),
                (good + "12,,instr", "line 2 is no count of perf"),
                (good + '{"counter-value" : "1', "line 2 is no count of perf"),
                (good + "# started on Monday\n", "line 2 starts a second"),
                (f"2.000000000,{good}1.000000000,{good}", "time goes back"),
                (line("1.23E+11", "cycles"), "spreadsheet"),
                (good + "1;;cycles;1 000;100,00;2,15;GHz\n", "line 2 is no"),
                ("# started on Monday\n\n2.149,0.70,\n", "--metric-only"),
                ("1.234;;cycles;1;100\n", "thousands"),
                ("\n Performance counter stats for 'ls':\n", "-x, or -j")):
            self.assertIn(why, self.error(
                1, "eval", "--counts", self.put("counts", text), *ICE_LAKE))

    def test_the_installed_catalog_needs_no_file(self):
        text = (line(8, "cycles") + line(2, "instructions")
                + line(4, "cpu/event=0xc2,umask=0x2/"))
        (self.dir / "bin").mkdir()
        self.reader = shutil.copy(self.reader, self.dir / "bin")
        self.assertIn("--catalog", self.error(1, "eval", "--events"))
        cache.run("make", "-C", harness.ROOT / "userspace", "install-catalog",
                  f"PREFIX={self.dir}")
        values = self.evaluate(text)
        self.assertEqual(values["ipc"], "0.250000")
        self.assertNotIn("upc_thread", values)
        self.assertEqual(self.evaluate(text, "-M", "upc_thread"),
                         {"upc_thread": "nan"})
        self.assertIn("--cpuid", self.said)
        self.gives("upc_thread + ipc", text, 0.75, *ICE_LAKE)
        self.assertIn("did you mean 'ipc'",
                      self.error(2, "eval", "--events", "-M", "ipk"))

    def test_check_knows_every_public_name_of_the_catalog(self):
        names = {name for file in CATALOG.glob("*/*.metrics") for name in
                 re.findall(r"(?m)^(?:metric|event) (?!pmetrics_)(\w+) ",
                            file.read_text())}
        self.output("check", self.put("file", "".join(
            f"metric m.{name} = {name}\n" for name in names)))
        for name in ("ip", "ipcc", "mem_bw_"):
            self.assertIn("unknown name", self.error(
                1, "check", self.put("file", f"metric m = {name}")))


class RealPerf(Case):
    """Expected values are worked out from the counts."""

    def record(self, guest, options):
        return guest.sh(f"perf stat -a {options} -o /tmp/perf sleep 0.3; "
                        "cat /tmp/perf")

    def test_ice_lake(self):
        metrics = ("-M", "ipc,upc_thread,ghz,power_pkg,mem_bw_read", *ICE_LAKE)
        events = self.output("eval", "--events", *metrics).strip()
        with harness.Guest("icelake", needs=["perf"],
                           smp="4,sockets=2,threads=2") as guest:
            texts = {options: self.record(guest, f"{options} -e {events}")
                     for options in (
                         "-x,", "-j", "-x, -r 2", "-j -A", "-x\\; --per-core",
                         "-x, --per-socket -I 200 --summary")}

        def count(event):
            return float(re.search(rf"(?m)^([\d.]+),\w*,{event},",
                                   texts["-x,"])[1])

        seconds = count("duration_time") / 1e9
        whole = self.evaluate(texts["-x,"], *metrics)
        for name, wanted in {
                "ipc": count("instructions") / count("cycles"),
                "upc_thread": count("cpu/event=0xc2,umask=0x2/")
                / count("cycles"),
                "power_pkg": count("power/energy-pkg/") / seconds,
                "mem_bw_read": count("uncore_imc/cas_count_read/") * 2**20
                / 1e6 / seconds}.items():
            self.assertAlmostEqual(float(whole[name]) / wanted, 1, 6, name)

        for options, places in (
                ("-j", [""]), ("-x, -r 2", [""]),
                ("-j -A", ["CPU0 ", "CPU1 ", "CPU2 ", "CPU3 "]),
                ("-x\\; --per-core", ["S0-D0-C0 ", "S1-D1-C0 "]),
                ("-x, --per-socket -I 200 --summary",
                 ["summary S0 ", "summary S1 "])):
            values = self.evaluate(texts[options], *metrics)
            self.assertNotIn("nan", values.values(), self.said)
            # The simulator's ratios are steady, and its CPUs lie either side.
            ratios = [float(values[f"{place}ipc"]) for place in places]
            self.assertTrue(min(ratios) * 0.99 < float(whole["ipc"])
                            < max(ratios) * 1.01, options)

    def test_alder_lake(self):
        with harness.Guest("alderlake", needs=["perf"]) as guest:
            whole, cpus = (
                self.record(guest, f"-x, {options} -e cycles,instructions:u")
                for options in ("", "-A"))

        def ratio(text, pattern):
            top, bottom = (sum(map(int, re.findall(
                rf"(?m)^{pattern % event}", text)))
                for event in ("instructions", "cycles"))
            return top / bottom

        formula = "instructions:u / cycles"
        for args, pmu in (((), r"cpu_\w+"), (("--pmu=cpu_atom",), "cpu_atom")):
            self.assertAlmostEqual(self.values(formula, whole, *args)[""],
                                   ratio(whole, rf"(\d+),,{pmu}/%s"))
        values = self.values(formula, cpus)
        self.assertEqual(set(values), set(re.findall(r"CPU\d+", cpus)))
        for cpu, value in values.items():
            self.assertAlmostEqual(value, ratio(cpus, rf"{cpu},(\d+),,\w+/%s"))
