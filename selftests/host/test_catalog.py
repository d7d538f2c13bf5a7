# SPDX-License-Identifier: GPL-2.0
# The built-in catalog against perf's data, the drivers and perf's own values.
import csv
import functools
import re
import unittest

import catalog
import perf_data
import harness

CATALOG = catalog.parse(catalog.text())
SMALL_CORES = ("bonnell", "silvermont", "knightslanding", "goldmont",
               "elkhartlake", "snowridgex", "alderlaken", "grandridge",
               "sierraforest")
FORMAT = {"event": 0, "umask": 8, "any": 21, "cmask": 24}


@functools.cache
def core_pmus(model):
    found = {pmu for _, pmu, _ in perf_data.events(model)
             if pmu.startswith("cpu")}
    return sorted(found)


def perf_names(model, pmu):
    """For each of our events, perf's names for it. The first found holds."""
    big = pmu == "cpu_core" or (pmu == "cpu" and
                                not model[4:].startswith(SMALL_CORES))
    return {
        "uops": (["ex_ret_ops", "ex_ret_cops", "uops_retired.slots",
                  "uops_retired.retire_slots"] if big else
                 ["uops_retired.all", "uops_retired.any"]),
        "core_cycles": ["cpu_clk_unhalted.distributed",
                        "cpu_clk_unhalted.thread_p_any"],
        "l1d_pending_misses": ["l1d_pend_miss.pending"],
        "l1d_pending_cycles": ["l1d_pend_miss.pending_cycles"],
        "upi_rx_flits": ["unc_upi_rxl_flits.all_data"],
        "upi_tx_flits": ["unc_upi_txl_flits.all_data"],
        "l3_lookups": ["l3_lookup_state.all_coherent_accesses_to_l3",
                       "l3_lookup_state.all_l3_req_typs"],
        "l3_lookup_misses": ["l3_lookup_state.l3_miss", "l3_misses"],
    }


def perf_encoding(model, core_pmu, names):
    known = {name: ("cpu" if pmu == core_pmu else pmu, terms)
             for name, pmu, terms in perf_data.events(model)
             if pmu == core_pmu or not pmu.startswith("cpu")}
    return next((known[name] for name in names if name in known), None)


def encoding(text):
    if "/" not in (text or ""):
        return None
    pmu, terms, _ = text.split("/")
    return pmu, perf_data.terms(terms)


def cores():
    """Each kind of core that perf knows, and our events for it."""
    for cpuid, model in perf_data.x86_cpus("6.12").items():
        for pmu in core_pmus(model) if model else ():
            yield cpuid, model, pmu, catalog.resolve(CATALOG, "event",
                                                     cpuid=cpuid, pmu=pmu)


class Encodings(unittest.TestCase):
    def test_each_x86_model_has_perfs_events_and_no_others(self):
        seen = set()
        for cpuid, model, pmu, ours in cores():
            for name, names in perf_names(model, pmu).items():
                if (model, pmu, name) == ("x86/lunarlake", "cpu_atom", "uops"):
                    # Not in its data yet; Meteor Lake's small core has it.
                    wanted = perf_encoding("x86/meteorlake", pmu, names)
                else:
                    wanted = perf_encoding(model, pmu, names)
                self.assertEqual(encoding(ours.get(name)), wanted,
                                 f"{name} on {cpuid} {pmu} ({model})")
            seen.add(model)
        self.assertEqual(seen, {m for m in perf_data.models("6.12")
                                if m.startswith("x86/")})
        print(f"# the catalog agrees with perf's data on {len(seen)} models")

    def test_twins_are_perfs_general_counter_events(self):
        for cpuid, model, pmu, ours in cores():
            self.assertEqual(
                encoding(ours.get("pmetrics_ref_cycles")),
                perf_encoding(model, pmu, ["cpu_clk_unhalted.ref_tsc_p"]),
                f"{cpuid} {pmu}")
            if slots := perf_encoding(model, pmu, ["topdown.slots_p"]):
                self.assertEqual(encoding(ours["pmetrics_slots"]), slots)

    def test_the_scarce_event_is_one_of_loads(self):
        scarce = [(model, pmu, ours["pmetrics_scarce"])
                  for _, model, pmu, ours in cores()
                  if "pmetrics_scarce" in ours]
        self.assertIn("x86/icelakex", [model for model, _, _ in scarce])
        for model, pmu, ours in scarce:
            self.assertEqual(encoding(ours), perf_encoding(model, pmu, [
                "mem_inst_retired.all_loads", "mem_uops_retired.all_loads"]))

    def test_ilp_counts_retired_instructions_with_a_mask(self):
        for cpuid, model, pmu, ours in cores():
            for k in range(1, 6):
                self.assertEqual(
                    encoding(ours.get(f"retiring_cycles_{k}")),
                    ("cpu", {"event": 0xc0, "cmask": k})
                    if "Intel" in cpuid else None)

    def test_no_cpu_is_named_that_perf_does_not_know(self):
        for cpuid, model in perf_data.x86_cpus("6.12").items():
            for d in CATALOG:
                if not model and d.limits.get("cpuid") not in (
                        None, ["GenuineIntel-*"]):
                    self.assertFalse(d.applies(cpuid=cpuid, pmu="cpu_core"),
                                     f"{d.name} on {cpuid}")

    def test_memory_controllers_are_those_of_perfs_data(self):
        """Intel's are named by alias, of which each generation has its own."""
        aliases = {"unc_mc0_rdcas_count_freerun": "free_running/data_read/",
                   "unc_m_cas_count_sch0.rd": "cas_count_read_sch0",
                   "unc_m_cas_count.rd": "imc/cas_count_read/"}
        compared = set()
        for cpuid, model, pmu, ours in cores():
            formula = catalog.resolve(CATALOG, "metric",
                                      cpuid=cpuid)["mem_bytes_read"]
            for name, alias in aliases.items():
                if perf_encoding(model, pmu, [name]):
                    self.assertIn(alias, formula.replace(
                        "mem_reads", ours["mem_reads"]), cpuid)
                    compared.add(name)
            for name, perfs in (("mem_reads", "umc_cas_cmd.rd"),
                                ("mem_writes", "umc_cas_cmd.wr")):
                if wanted := perf_encoding(model, pmu, [perfs]):
                    self.assertEqual(encoding(ours[name]), wanted)
                    compared.add(name)
        self.assertEqual(compared, {*aliases, "mem_reads", "mem_writes"})

    def test_each_alias_is_one_that_a_driver_publishes(self):
        source = harness.kernel_source("6.12")
        drivers = "".join(
            file.read_text() for pattern in (
                "arch/x86/events/**/*.c", "drivers/perf/arm_pmuv3.c",
                "drivers/perf/fsl_imx*.c") for file in source.glob(pattern))
        aliases = {alias for d in CATALOG for alias in re.findall(
            r"\w[/@]([\w-]+)[/@,]", d.text.replace("\\", ""))}
        self.assertGreater(len(aliases), 15)
        for alias in aliases - {"idle", "window"}:  # those are our own
            self.assertTrue(re.search(rf"\({alias}\s*,", drivers), alias)

    def test_arm_counts_op_retired(self):
        ours = catalog.resolve(CATALOG, "event", cpuid="0x00000000410fd490",
                               pmu="armv8_pmuv3_0")
        self.assertEqual(ours, {"uops": "cpu/op_retired/"})

    def test_imx_bytes_are_perfs(self):
        for soc, identifier in (("imx8mm", "i.MX8MM"), ("imx8mq", "i.MX8MQ"),
                                ("imx8mn", "i.MX8MN"), ("imx8mp", "i.MX8MP"),
                                ("imx95", "imx95")):
            pack = catalog.parse(perf_data.pack("6.12",
                                                f"arm64/freescale/{soc}"))
            perfs = catalog.resolve(pack, "metric", identifier=identifier)
            ours = catalog.resolve(CATALOG, "metric", identifier=identifier)
            for way, name in (("read", "read"), ("write", "written")):
                self.assertEqual(self.product(ours[f"mem_bytes_{name}"]),
                                 self.product(perfs[f"{soc}_ddr_{way}.all"]))

    def product(self, formula):
        """The factor and the terms of a number times an i.MX event."""
        factor, terms = 1, None
        for word in formula.replace("\\", "").split():
            if word.isdigit():
                factor *= int(word)
            elif "@" in word:
                terms = perf_data.terms(word.split("@")[1])
            elif "." in word:
                terms = {word.split(".")[1].replace("_", "-"): 1}
        self.assertIsNotNone(terms)
        return factor, terms


class Text(unittest.TestCase):
    def test_it_passes_check(self):
        perf_data.check(catalog.text())

    def test_each_metric_is_defined_for_all_with_unit_and_description(self):
        everywhere = catalog.resolve(CATALOG, "metric")
        for metric in CATALOG:
            if metric.kind == "metric":
                self.assertIn(metric.name, everywhere)
                self.assertLessEqual({"unit", "description"},
                                     set(metric.attributes), metric.name)

    def test_the_manual_is_current(self):
        self.assertEqual(catalog.MANUAL.read_text(), catalog.manual(),
                         "run selftests/host/catalog.py")


def as_perf_encodes(text):
    pmu, terms = encoding(text) or (None, None)
    if not pmu:
        return text
    config = sum(value << FORMAT[name] for name, value in terms.items())
    return f"{pmu}/config={config:#x}/"


class Families(unittest.TestCase):
    def counts(self, row):
        """perf's counts, under the names of the events that match ours."""
        theirs = dict(item.rsplit("=", 1) for item in row["counts"].split())
        cycles = "0x76" if "AMD" in row["cpuid"] else "0x3c"
        ours = {"cycles": "cycles", "duration_time": "duration_time",
                "msr@tsc@": "msr/config=0/", "msr@mperf@": "msr/config=0x2/"}
        for modifiers in ("G", "kHh", "uH"):
            ours[f"cycles:{modifiers}"] = f"cpu/config={cycles}/{modifiers}"
        for name, text in catalog.resolve(CATALOG, "event", pmu="cpu",
                                          cpuid=row["cpuid"]).items():
            if not name.startswith("mem_"):
                ours[name] = as_perf_encodes(text)
        self.assertLessEqual(set(theirs), set(ours.values()))
        return {"#smt_on": row["smt_on"], "#guest_filter": 1,
                **{k: theirs[v] for k, v in ours.items() if v in theirs}}

    def test_encodings_and_values_are_those_that_perf_printed(self):
        with open(perf_data.VECTORS / "families.tsv") as file:
            rows = list(csv.DictReader(file, delimiter="\t"))
        for row in rows:
            with self.subTest(**row):
                values = perf_data.evaluate(catalog.text(), self.counts(row),
                                            "--cpuid", row["cpuid"])
                self.assertAlmostEqual(values[row["metric"]],
                                       float(row["value"]), delta=1.1e-6)
        self.assertTrue(rows)
        print(f"# {len(rows)} values of the five families compared with perf")
