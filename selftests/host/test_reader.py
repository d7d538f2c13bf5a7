# SPDX-License-Identifier: GPL-2.0
# The reader's formats, choices and errors, on generated records.
import csv
import io
import json
import os
import random
import re
import resource
import subprocess
import threading
from decimal import Decimal

import harness
from fake_module import (DENIED, ESTIMATED, MISSED, NO_DATA, OFFLINE, SCALED,
                         ReaderCase, Records, samples)
from prometheus import promtool, until

FORMATS = ("table", "csv", "json", "prometheus")


def machine(**options):
    r = Records(**options)
    ipc, idle = r.metric("ipc", "insn/cycle"), r.metric("idle", "%")
    link = r.metric("upi_bw_read", "MB/s")
    r.value(ipc, "cpu0", "1.5")
    r.value(idle, "cpu0", "37.5", SCALED, coverage=3310)
    r.value(ipc, "cpu1", None, reason=OFFLINE)
    r.value(idle, "cpu1", "-0.5", ESTIMATED, coverage=5000)
    r.value(ipc, "core0", "3.25e-9")
    r.value(link, "package0", 12800)
    r.value(link, "package1", 100)
    r.value(ipc, "system", 2)
    r.value(link, "system", 12900)
    cycles, flits = r.event("cycles"), r.event("uncore_upi/event=3/")
    r.total(cycles, "cpu0", 2**63)
    r.total(cycles, "cpu1", 5)
    r.total(flits, "package1", 9)
    r.total(r.event("power/energy-pkg/"), "package0", 0, NO_DATA)
    return r


def past():
    r = Records(window=8, frozen=8)
    before, after = r.metric("ipc"), r.metric("ipc")
    for window in (7, 8, 1, 2, 3, 4, 5, 6):
        r.value(before if window < 3 else after, "cpu0",
                None if window == 5 else window, window=window,
                reason=MISSED * (window == 5))
    return r


def rows(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


class Formats(ReaderCase):
    def setUp(self):
        super().setUp()
        self.put("snapshot", machine())

    def test_the_table_is_aligned_and_marked(self):
        self.assertEqual(self.output(), """\
scope            ipc       idle   upi_bw_read
          insn/cycle          %          MB/s
system      2.000000             12900.000000
package0                         12800.000000
package1                           100.000000
cpu0        1.500000  37.500000*
cpu1               -  -0.500000~

* scaled up from a part of the window, 33.1% or more
~ estimated: its events were not counted over the same time
- no data: offline (cpu1/ipc)
""")

    def test_one_place_has_a_line_for_each_metric(self):
        self.assertEqual(self.output("--scope", "system"), """\
metric             system  unit
ipc              2.000000  insn/cycle
upi_bw_read  12900.000000  MB/s
""")

    def test_csv(self):
        got = {(row["scope"], row["metric"]): list(row.values())
               for row in rows(self.output("--format=csv"))}
        self.assertEqual(len(got), 9)
        self.assertEqual(got["cpu0", "idle"], [
            "100", "100.000000", "cpu0", "idle", "37.500000", "%", "scaled",
            "", "0.3310", "1.000000"])
        self.assertEqual(got["cpu1", "ipc"][4:], [
            "", "insn/cycle", "no-data", "offline", "", ""])
        self.assertEqual(got["cpu1", "idle"][4], "-0.500000")
        self.assertEqual(got["core0", "ipc"][4], "0.00000000325000")

    def test_json(self):
        got = json.loads(self.output("-f", "json"))
        self.assertEqual((got["window"], got["period_ms"], got["time"]),
                         (100, 1000, 100.5))
        self.assertIn(
            {"scope": "cpu1", "metric": "ipc", "value": None, "window": 100,
             "unit": "insn/cycle", "state": "no-data", "reason": "offline",
             "coverage": None, "time": 100, "duration": None}, got["values"])
        self.assertIn(
            {"scope": "cpu1", "metric": "idle", "value": -0.5, "window": 100,
             "unit": "%", "state": "estimated", "reason": None,
             "coverage": 0.5, "time": 100, "duration": 1}, got["values"])
        self.assertEqual(got["totals"], [
            {"scope": "package1", "event": "uncore_upi/event=3/", "count": 9},
            {"scope": "cpu0", "event": "cycles", "count": 2**63},
            {"scope": "cpu1", "event": "cycles", "count": 5}])

    def test_prometheus(self):
        self.describe("ipc", description="Instructions per cycle")
        self.put("alarms/slow/raised", "cpu1\n")
        self.put("alarms/slow/count", "3\n")
        text = self.output("-f", "prometheus")
        self.assertEqual(promtool("check", "metrics", text=text), "")
        self.assertIn("# HELP pmetrics_cpu_ipc ipc (insn/cycle): "
                      "Instructions per cycle\n", text)
        got = samples(text)
        self.assertNotIn('pmetrics_cpu_ipc{cpu="1"}', got)
        for series, value in {
                'cpu_ipc{cpu="0"}': "1.5",
                'cpu_idle_ratio{cpu="0"}': "0.375",
                'cpu_idle_ratio{cpu="1"}': "-0.005",
                'core_ipc{core="0"}': "3.25e-9",
                "system_upi_bw_read_bytes_per_second": "12.9e9",
                'cpu_events_total{cpu="0",event="cycles"}': 2**63,
                'coverage_ratio{metric="idle"}': "0.331",
                'estimated_values{metric="idle"}': 1,
                'missing_values{metric="ipc"}': 1,
                'alarm_raised{alarm="slow"}': 1,
                'alarms_total{alarm="slow"}': 3,
                "windows_total": 100, "window_seconds": 1}.items():
            self.assertEqual(Decimal(got[f"pmetrics_{series}"]),
                             Decimal(value), series)

    def test_totals_of_scopes_not_shown_go_to_the_system(self):
        got = samples(self.output("-f", "prometheus", "-s", "package,system"))
        self.assertEqual(
            {key: int(got[key]) for key in got if "events_total" in key},
            {'pmetrics_system_events_total{event="cycles"}': 2**63 + 5,
             'pmetrics_package_events_total{package="1",'
             'event="uncore_upi/event=3/"}': 9})

    def test_prometheus_names_and_base_units(self):
        cases = [("ghz", "GHz", "hertz", "2.5e9"),
                 ("wait_ns", "ns", "wait_seconds", "2.5e-9"),
                 ("moved", "KiB", "moved_bytes", 2560),
                 ("faults", "/s", "faults_per_second", "2.5"),
                 ("power_pkg", "W", "power_pkg_watts", "2.5"),
                 ("miss_ratio", "percent of slots", "miss_ratio", "0.025"),
                 ("cycles_total", "cycles", "cycles_total_value", "2.5"),
                 ("smi_count", "", "smi_count_value", "2.5"),
                 ("link", "Mb/s", "link_per_second", "2.5"),
                 ("tma_ms_hits", "", 'tmams_hits{metric="tma_ms_hits"}',
                  "2.5"),
                 ("a.bC", "", 'a_bc{metric="a.bC"}', "2.5"),
                 ("IPC", "", 'ipc{metric="IPC"}', "2.5"),
                 ("ipc", "", 'ipc{metric="ipc"}', "2.5")]
        r = Records()
        for name, unit, _, _ in cases:
            r.value(r.metric(name, unit), "system", "2.5")
        self.put("snapshot", r)
        text = self.output("-f", "prometheus")
        self.assertEqual(promtool("check", "metrics", text=text), "")
        for _, _, series, value in cases:
            self.assertEqual(
                Decimal(samples(text)[f"pmetrics_system_{series}"]),
                Decimal(value), series)

    def test_promtool_takes_every_name_that_perf_has(self):
        found = {("ms", ""), ("_", ""), ("b_kilobytes_gauge", "s")}
        for path in harness.pmu_events("6.12").rglob("*.json"):
            text = path.read_text()
            if '"MetricName"' in text:
                found |= {(re.sub(r"[^\w.]", "_", entry["MetricName"]),
                           re.sub(r"^[\d.]+(e[-+]?\d+)?", "",
                                  entry.get("ScaleUnit", "")))
                          for entry in json.loads(text)
                          if "MetricName" in entry}
        r = Records()
        for name, unit in dict(sorted(found)).items():
            r.value(r.metric(name, unit), "cpu0", 1)
        self.put("snapshot", r)
        text = self.output("-f", "prometheus")
        self.assertGreater(r.metrics, 500)
        self.assertEqual(promtool("check", "metrics", text=text), "")
        self.assertEqual(sum("_cpu_" in key and 'cpu="0"' in key
                             for key in samples(text)), r.metrics)

    def test_users_text_stays_text(self):
        unit = '=1+2,"é"\\\n\x1b[2J\x9b\u202e\udcff' + "界" * 30
        r = Records()
        r.value(r.metric("m", unit), "cpu0", 1)
        r.value(0, "cpu1", 1)
        r.total(r.event(unit), "cpu0", 1)
        self.put("snapshot", r)
        self.describe("m", description=unit, unit=unit, formula=unit)

        same = unit.replace("\udcff", "\ufffd")
        got = json.loads(self.output("-f", "json"))
        self.assertEqual(got["values"][0]["unit"], same)
        self.assertEqual(got["totals"][0]["event"], same)
        self.assertEqual(rows(self.output("-f", "csv"))[0]["unit"],
                         "'=1+2,\"é\"\\ ?[2J??\ufffd" + "界" * 30)
        text = self.output("-f", "prometheus")
        self.assertEqual(promtool("check", "metrics", text=text), "")
        self.assertIn('event="=1+2,\\"é\\"\\\\\\n?', text)
        for args in (["show"], ["list"], ["explain", "m"]):
            text = self.output(*args)
            self.assertIn("é", text)
            self.assertNotRegex(text, "[\x1b\x9b\u202e]")
        self.assertTrue(self.output("--ascii").isascii())
        names, units = self.output().splitlines()[:2]
        self.assertEqual(len(names), len(units) + 30)

    def test_one_missing_value_does_not_hold_back_99(self):
        r = Records()
        r.metric("m")
        for cpu in range(100):
            r.value(0, f"cpu{cpu}", None if cpu == 42 else "7.25")
        self.put("snapshot", r)
        for name in FORMATS:
            self.assertEqual(self.output("-f", name).count("7.250000"), 99)

    def test_512_cpus_with_40_metrics_need_few_files(self):
        r = Records()
        for metric in range(40):
            r.metric(f"m{metric}")
            self.describe(f"m{metric}", description="words", groups="all")
            for cpu in range(512):
                r.value(metric, f"cpu{cpu}", f"{cpu * 40 + metric}.125")
        self.put("snapshot", r)
        for name in FORMATS:
            text = self.output(
                "show", "all", "-f", name, preexec_fn=lambda:
                resource.setrlimit(resource.RLIMIT_NOFILE, (16, 16)))
            self.assertEqual(
                sorted(map(int, re.findall(r"(\d+)\.125000\b", text))),
                list(range(20480)), name)


class Choices(ReaderCase):
    def setUp(self):
        super().setUp()
        self.put("snapshot", machine())
        self.put("generation", "100\n")
        self.put("package0/cpus", "0\n")
        self.put("package1/cpus", "1-3\n")
        self.describe("ipc", groups="default", formula="instructions / cycles",
                      events="cycles\thardware/config=0x0/\t1")
        self.describe("upi_bw_read", groups="upi_bw default",
                      description="Data received on the links",
                      events="rx\tuncore_upi/config=0xf03/\t3")
        self.describe("mlp", "idle: not selected", groups="memory")
        self.describe("power", "unavailable: no PMU named power")

    def cells(self, *args, **options):
        return [f"{row['scope']}/{row['metric']}" for row in
                rows(self.output("show", "-f", "csv", *args, **options))]

    def test_names_groups_globs_and_places(self):
        self.assertEqual(self.cells("IDLE"), ["cpu0/idle", "cpu1/idle"])
        self.assertEqual(self.cells("default", "-ssystem"),
                         ["system/ipc", "system/upi_bw_read"])
        self.assertEqual(self.cells("i*", "--cpus", "1,5-7"),
                         ["cpu1/ipc", "cpu1/idle"])
        self.assertEqual(self.cells("upi_bw,ipc", "-C2", "--scope=package"),
                         ["package1/upi_bw_read"])

    def test_errors_say_what_to_do(self):
        for status, args, words in (
                (2, "show upi_bw_raed", "did you mean 'upi_bw_read'"),
                (2, "explain zzzzz", "pmetrics list"),
                (1, "show memory", "pmetrics select +memory"),
                (1, "show power", "no PMU named power"),
                (2, "show -I 1000", "pmetrics select --interval 1000"),
                (2, "show upi_bw --scope cpu", "--scope all"),
                (2, "show --cpus 9", "on those CPUs"),
                (2, "show --cpus 3-1", "such as 0-3,8"),
                (2, "show --scope socket", "package"),
                (2, "show --count 0", "from 1 up"),
                (2, "show --count -1", "from 1 up"),
                (2, "show --format xml", "prometheus"),
                (2, "show --timeout 1", "pmetrics show --help"),
                (2, "wait slow", "no alarm is named 'slow'"),
                (2, "wait slow --timeout 1,5", "0.5"),
                (2, "top", "pmetrics show -I"),
                (2, "load", "needs a file"),
                (1, "load /nonexistent", "No such file"),
                (2, "ipc", "pmetrics show ipc")):
            self.assertIn(words, self.error(status, *args.split()), args)

    def test_the_rest_is_printed_when_one_name_is_not_measured(self):
        self.assertEqual(self.cells("idle", "mlp", status=1),
                         ["cpu0/idle", "cpu1/idle"])

    def test_a_missing_module_has_its_own_status(self):
        self.dir /= "gone"
        for command in ("show", "list", "explain ipc", "select", "select +x",
                        "history", "wait x", "top", "load /dev/null"):
            self.assertIn("does not exist", self.error(3, *command.split()))

    def test_list_searches_and_gives_reasons(self):
        self.assertRegex(self.output("list"),
                         r"(?m)^power +unavailable +no PMU named power$")
        for words in (["LINKS"], ["upi*"], ["default", "received"]):
            lines = self.output("list", *words).splitlines()[1:]
            self.assertEqual([line.split()[0] for line in lines],
                             ["upi_bw_read"])
        self.error(1, "list", "nothing")

    def listed(self, *args):
        return [line.split()[0]
                for line in self.output("list", *args).splitlines()[1:]]

    def test_list_puts_the_best_hits_first(self):
        self.describe("a_text", description="Uses ball2s")
        self.describe("b_word", description="Misses in L2, per cycle")
        self.describe("c_group", groups="l2_more")
        self.describe("d_xl2")
        self.describe("e_l2_miss", "unavailable: no")
        self.describe("f_l2_miss")
        self.describe("g_member", groups="cache,l2")
        self.describe("l2")
        names = ["a_text", "b_word", "c_group", "d_xl2", "e_l2_miss",
                 "f_l2_miss", "g_member", "l2"]
        self.assertEqual(self.listed("l2"), names[::-1])
        self.assertEqual([n for n in self.listed() if n in names], names)

    def test_list_keeps_its_three_columns_for_scripts(self):
        self.put("alarms/slow/status", "ok\n")
        self.assertEqual(self.output("list"), """\
metric       state        description, or why it is unavailable
ipc          ok
mlp          idle
power        unavailable  no PMU named power
upi_bw_read  ok           Data received on the links
""")

    def test_list_has_groups_events_and_alarms(self):
        self.describe("power", "unavailable: no", groups="default")
        self.put("events", "uops\tcpu/event=0xc2/\tcpu_atom\n")
        self.put("alarms/slow/status", "ok\n")
        self.put("alarms/slow/raised", "cpu1 cpu2\n")
        self.put("alarms/odd/status", "unavailable: no PMU\n")
        self.put("alarms/odd/raised", "\n")
        self.assertEqual(self.listed("--groups"),
                         ["default", "memory", "upi_bw"])
        self.assertEqual(self.listed("--events", "0xC2"), ["uops"])
        self.assertIn("--all", self.error(1, "list", "slow"))
        text = self.output("list", "--all")
        for line in ("upi_bw_read +ok +upi_bw default +Data.*",
                     "default +2/3 +ipc power upi_bw_read",
                     "uops +defined +cpu/event=0xc2/ on cpu_atom",
                     "cycles +generic", "slow +raised +cpu1 cpu2",
                     "odd +unavailable +no PMU"):
            self.assertRegex(text, f"(?m)^{line}$")

    def test_list_shows_groups_and_alarms_on_a_terminal(self):
        self.put("alarms/slow/status", "ok\n")
        self.put("alarms/slow/raised", "\n")
        ours, theirs = os.openpty()
        subprocess.run([self.reader, "list", "--dir", self.dir], stdout=theirs)
        os.write(theirs, b"$")
        text = ""
        while not text.endswith("$"):
            text += os.read(ours, 4096).decode()
        os.close(ours)
        os.close(theirs)
        for line in ("mlp +idle +memory", "memory +1/1 +mlp", "slow +ok"):
            self.assertRegex(text, f"\n{line}\r\n")

    def test_explain_says_what_to_look_at_next(self):
        self.describe("back", threshold="back > 0.2", groups="td,l1")
        self.describe("front", groups="td")
        self.describe("mem", parent="back", unit="%")
        self.describe("ports", "idle: not selected", parent="back")
        self.describe("rare", "unavailable: no", parent="back", groups="td")
        self.put("system/mem", "31.5\n")
        text = self.output("explain", "back")
        self.assertIn("\nthreshold    back > 0.2\n", text)
        self.assertEqual(text[text.index("parts"):], """\
parts        mem, now 31.5 %
             ports
             rare, unavailable
related      front
next         pmetrics stat -a -M back,mem,ports sleep 1
""")
        self.assertRegex(self.output("explain", "ports"),
                         r"(?s)parent +back\n.*next +pmetrics select \+ports")

    def test_explain(self):
        text = self.output("explain", "ipc", "upi_bw_read")
        self.assertRegex(text, r"formula +instructions / cycles\n")
        self.assertRegex(text, r"events +cycles +hardware/config=0x0/\n")
        self.assertIn("uncore_upi/config=0xf03/, summed over 3 boxes", text)

    def test_select_takes_words_with_a_dash(self):
        self.put("selected", "default\n")
        self.assertIn("no PMU named power",
                      self.call("select", "-ipc", "+power").stderr)
        self.assertEqual(self.output("select"), "-ipc,+power\n")

    def test_a_full_disk_is_an_error(self):
        with open("/dev/full", "w") as full:
            done = subprocess.run([self.reader, "--dir", self.dir], text=True,
                                  stdout=full, stderr=subprocess.PIPE)
        self.assertEqual(done.returncode, 1)
        self.assertIn("cannot write", done.stderr)


class Doctor(ReaderCase):
    def test_it_tells_scaled_metrics_from_exact_ones(self):
        self.put("generation", "9\n")
        self.put("enable", "0\n")
        for how, said in (({}, "2 measured well"),
                          ({"state": SCALED, "coverage": 5000},
                           "2 measured, 1 in turns")):
            r = Records()
            r.value(r.metric("a"), "cpu0", 1)
            r.value(r.metric("b"), "cpu0", 1, **how)
            self.put("snapshot", r)
            self.assertIn(said, self.output("doctor", status=1))


class Files(ReaderCase):
    def decoded(self, records):
        return self.output("-f", "csv", "-i", self.put("saved", records))

    def test_a_saved_file_of_version_1_still_opens(self):
        text = (harness.ROOT / "selftests/host/records-v1.hex").read_text()
        saved = bytes.fromhex(re.sub("#.*", "", text))
        got = json.loads(self.output("-f", "json", "-i",
                                     self.put("saved", saved)))
        self.assertEqual(got["values"], [
            {"scope": "cpu3", "metric": "idle", "value": -1.5, "unit": "%",
             "state": "scaled", "reason": None, "coverage": 0.25,
             "window": 9, "time": 2, "duration": 0.25}])
        self.assertEqual(got["totals"], [
            {"scope": "package1", "event": "cycles", "count": 4000}])

    def test_other_byte_orders_and_longer_records_read_the_same(self):
        self.assertEqual(self.decoded(machine(order=">")),
                         self.decoded(machine()))
        self.assertEqual(self.decoded(machine(size=128)),
                         self.decoded(machine()))

    def test_unknown_types_and_scopes_are_skipped(self):
        r = machine()
        r.body += [r.record(99, ""), r.record(5, "", scope=9)]
        self.assertEqual(self.decoded(r), self.decoded(machine()))

    def test_an_unknown_state_has_no_number(self):
        r = Records()
        r.value(r.metric("a"), "cpu0", 1, state=77, reason=77)
        r.value(0, "cpu1", None, reason=DENIED)
        self.assertEqual([(row["value"], row["reason"])
                          for row in rows(self.decoded(r))],
                         [("", ""), ("", "denied")])

    def test_bad_files_are_refused(self):
        whole, nameless = bytes(machine()), machine()
        nameless.value(50, "cpu0", 1)
        for data, words in (
                (b"", "not a snapshot"), (b"text\n" * 99, "not a snapshot"),
                (machine(version=2), "version 2"), (nameless, "damaged"),
                (whole[:-64], "header says"), (whole + whole, "header says"),
                (whole[:640] + bytes(machine(plan=8))[640:], "plan changed")):
            self.assertIn(words,
                          self.error(1, "-i", self.put("saved", data)))

    def test_damage_never_crashes_a_format(self):
        generator = random.Random(1)
        for _ in range(60):
            data = bytearray(bytes(generator.choice([machine, past])()))
            for _ in range(3):
                data[generator.randrange(len(data))] = generator.randrange(256)
            for name in (*FORMATS, "plot"):
                done = subprocess.run(
                    [self.reader, "history", "-i", "-", "-f", name],
                    input=data, capture_output=True, timeout=60)
                self.assertIn(done.returncode, (0, 1), data.hex())

    def test_a_change_of_plan_makes_it_start_over(self):
        """The first read is of a pipe, which gives two plans mixed."""
        pipe, new = self.dir / "snapshot", Records(plan=8)
        new.value(new.metric("fresh"), "cpu0", 1)
        os.mkfifo(pipe)

        def serve():
            with open(pipe, "wb") as file:
                self.put("snapshot", new)
                file.write(bytes(machine())[:-64] + bytes(new)[-64:])

        threading.Thread(target=serve, daemon=True).start()
        self.assertEqual([row["metric"] for row in
                          rows(self.output("-f", "csv"))], ["fresh"])

    def test_output_replaces_a_file_and_keeps_its_mode_and_links(self):
        self.put("snapshot", machine())
        target = self.put("out/real", "old")
        target.chmod(0o640)
        (self.dir / "out/link").symlink_to("real")
        with open(target) as opened_before:
            self.call("-f", "raw", "-o", self.dir / "out/link")
            self.assertEqual(opened_before.read(), "old")
        # The header changes, and notes follow.
        self.assertIn(bytes(machine())[64:], target.read_bytes())
        self.assertEqual(target.stat().st_mode & 0o777, 0o640)
        self.assertEqual(sorted(os.listdir(target.parent)), ["link", "real"])

        saved = target.read_bytes()
        self.error(2, "show", "nothing", "-o", target)
        self.assertEqual(target.read_bytes(), saved)

    def test_output_to_stdout_can_be_appended(self):
        self.put("snapshot", machine())
        log = self.put("log", "earlier\n")
        with open(log, "a") as file:
            subprocess.check_call([self.reader, "--dir", self.dir,
                                   "-o", "/dev/stdout"], stdout=file)
        self.assertEqual(log.read_text(), "earlier\n" + self.output())

    def test_a_followed_file_goes_when_nothing_can_renew_it(self):
        self.put("snapshot", machine())
        self.put("generation", "100\n")
        target = self.dir / "out"
        with subprocess.Popen([self.reader, "-I", "-o", target, "--dir",
                               self.dir], stderr=subprocess.DEVNULL) as child:
            self.assertTrue(until(target.exists))
            (self.dir / "snapshot").unlink()
            self.assertEqual(child.wait(60), 1)
        self.assertFalse(target.exists())

    def test_a_followed_file_goes_when_the_first_write_fails(self):
        self.put("snapshot", machine())
        self.put("generation", "100\n")
        (self.dir / "link").symlink_to("out")
        for name in ("out", "link"):
            target = self.put("out", "old")
            self.error(1, "-I", "-o", self.dir / name, preexec_fn=lambda:
                       resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)))
            self.assertFalse(target.exists())

    def test_a_file_keeps_all_the_windows_that_were_counted(self):
        target = self.put("out", "old")

        def publish(window):
            r = Records(window=window)
            r.value(r.metric("x"), "system", window)
            self.put("snapshot", r)
            (self.dir / "generation").write_text(f"{window}\n")

        publish(1)
        with subprocess.Popen([self.reader, "-n", "3", "-f", "csv", "-o",
                               target, "--dir", self.dir]) as child:
            for window in (1, 2):
                until(lambda: f"\n{window}," in target.read_text())
                publish(window + 1)
        self.assertEqual(child.returncode, 0)
        self.assertEqual([row["value"] for row in rows(target.read_text())],
                         ["1.000000", "2.000000", "3.000000"])


class History(ReaderCase):
    def setUp(self):
        super().setUp()
        self.put("history", past())

    def test_windows_come_in_order_across_plans(self):
        got = json.loads(self.output("history", "-f", "json"))
        self.assertEqual([value["value"] for value in got["values"]],
                         [1, 2, 3, 4, None, 6, 7, 8])
        self.assertEqual(got["frozen"], 8)
        self.assertEqual([row["window"] for row in rows(
            self.output("history", "-f", "csv", "-n", 2))], ["7", "8"])

    def test_the_table_shows_a_missed_window(self):
        text = self.output("history")
        self.assertRegex(text, r"\n +4 +4.000000 +cpu0 +4.000000\n"
                               r" +5 +5.000000 +cpu0 +-\n")
        self.assertIn("no data: missed", text)
        self.assertIn("--unfreeze", text)

    def test_the_plot_is_a_staircase_with_a_gap(self):
        for args, block in (([], "█"), (["--ascii"], "#")):
            text = self.output("history", "-f", "plot", *args)
            lines = [line.split("|")[1] for line in text.splitlines()
                     if "|" in line]
            self.assertEqual([column.count(block)
                              for column in zip(*lines)][::4],
                             [1, 2, 3, 4, 0, 6, 7, 8])

    def test_a_long_plot_keeps_a_spike(self):
        r = Records(window=1000)
        r.metric("m")
        for window in range(1, 1001):
            r.value(0, "cpu0", 10 * (window == 333), window=window)
            r.value(0, "cpu1", 0, window=window)
        self.put("history", r)
        text = self.output("history", "-f", "plot")
        self.assertRegex(text, r"cpu0 +\|▁+█▁+\| +0.000 +10.00 +0.000\n")
        self.assertRegex(text, r"cpu1 +\|▁+\|")

    def test_prometheus_samples_have_the_time_of_day(self):
        saved = self.put("saved", past())
        os.utime(saved, (1700000000, 1700000000))
        text = self.output("history", "-i", saved, "-f", "prometheus")
        self.assertEqual(promtool("check", "metrics", text=text), "")
        self.assertIn('_ipc{cpu="0"} 7.000000 1699999998500\n', text)

    def test_it_lets_go_only_after_saving(self):
        frozen = self.put("frozen", "8\n")
        self.error(1, "history", "--unfreeze", "-o", self.dir / "no/file")
        self.assertEqual(frozen.read_text(), "8\n")
        self.call("history", "--unfreeze")
        self.assertEqual(frozen.read_text(), "0\n")
