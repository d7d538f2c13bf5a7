# SPDX-License-Identifier: GPL-2.0
# The catalog's formulas against perf's, on made-up counts. A count follows
# from its event's encoding, so a formula with the wrong event is wrong too.
import csv
import json
import math
import re
import unittest
import zlib

import catalog
import catalog_events
import perf_data
import harness

CATALOG = catalog.parse(catalog.text())
LITERALS = {"#smt_on": 1, "#core_wide": 1, "#num_cores": 56,
            "#num_dies": 2, "#num_packages": 2, "#scope_cpus": 112,
            "#scope_cores": 56, "source_count": 4, "aggr_nr": 8,
            "duration_time": 2, "cpu_time": 224}
GENERIC = {"cycles": 10**9, "instructions": 5 * 10**7,
           "context-switches": 4000}
SLOTS = 5 * GENERIC["cycles"]
# Dropped slots and fused micro-ops are few, and more is issued than retires.
WEIGHTS = {(0x0d, 0x10): 0.01, (0xad, 0x10): 0.01, (0xc2, 4): 0.1,
           (0x0e, 1): 2, (0xaa, 7): 2}


def count(pmu, terms):
    """It falls as cmask rises, as a real one does."""
    if pmu == "cpu" and terms.get("event") in (0x3c, 0x76, 0xec):
        return GENERIC["cycles"] * (1 + terms.get("any", 0))
    if pmu == "cpu" and terms == {"event": 0xa4, "umask": 1}:
        return SLOTS
    key = [pmu, *sorted(term for term in terms.items() if term[0] != "cmask")]
    weight = WEIGHTS.get((terms.get("event"), terms.get("umask")), 1)
    return int(weight * (zlib.crc32(repr(key).encode()) % 10**8 + 10**8) //
               (1 + 4 * terms.get("cmask", 0)))


def count_of(label, known):
    """Of NAME or PMU@TERMS@. known() gives a name's PMU and terms, if any."""
    pmu, _, written = label.rpartition("@")[0].partition("@")
    if not pmu:
        return count(*known(label))
    name, _, more = written.partition(",")
    pmu, terms = known(name) or (pmu, perf_data.terms(name))
    return count(pmu, terms | (perf_data.terms(more) if more else {}))


def our_values(cpuid, pmu="cpu", given=()):
    texts = catalog.resolve(CATALOG, "event", cpuid=cpuid, pmu=pmu)
    events = {name: (text.split("/")[0], perf_data.terms(text.split("/")[1]))
              for name, text in texts.items() if "/" in text}
    formulas = catalog.resolve(CATALOG, "metric", cpuid=cpuid, pmu=pmu)
    written = " ".join(formulas.values()).replace("\\", "")
    counts = {label: count_of(label, events.get)
              for label in [*events, *re.findall(r"\w+@.*?@", written)]}
    return perf_data.evaluate(
        catalog.text(), counts | GENERIC | LITERALS | dict(given),
        "--cpuid", cpuid, "--pmu", pmu)


def perf_value(formula, value_of):
    """With its names replaced, a formula of perf's is Python."""
    def replace(word):
        if word[0] in ("if", "else", "min", "max", "d_ratio"):
            return word[0]
        return f"({value_of(word[0].replace(chr(92), ''))})"

    python = re.sub(r"\w+\(0x\w+\)|\w+@.*?@|(?<![\w.])[#A-Za-z](\\.|[\w.])*",
                    replace, formula)
    return eval(python, {"d_ratio": lambda a, b: a / b if b else 0})


def perf_formulas(model, pmu="cpu"):
    """Of perf's data, with what it inherits from its architecture."""
    top = harness.pmu_events("6.12") / "arch" / model
    files = [*top.parent.parent.glob("sbsa.json"), *top.glob("*.json")]
    rows = [row for file in files if file.name != "metricgroups.json"
            for row in json.loads(file.read_text())]
    return {row.get("MetricName") or row["ArchStdEvent"]: row["MetricExpr"]
            for row in rows
            if "MetricExpr" in row and row.get("Unit", "cpu") == pmu}


class Case(unittest.TestCase):
    def assert_close(self, ours, perfs):
        self.assertTrue(perfs)
        self.assertEqual({
            name: (ours.get(name), value) for name, value in perfs.items()
            if not math.isclose(ours.get(name, math.nan), value, rel_tol=1e-6,
                                abs_tol=1e-9)}, {}, "ours, then perf's")


class Generated(Case):
    def test_values_are_those_of_perfs_formulas(self):
        machines = {}
        with open(perf_data.VECTORS / "generated.tsv") as file:
            for row in csv.DictReader(file, delimiter="\t"):
                machines.setdefault(row["cpuid"], {})[row["metric"]] = float(
                    row["value"])
        for cpuid, perfs in machines.items():
            with self.subTest(cpuid):
                self.assert_close(our_values(cpuid), perfs)
        print(f"# {sum(map(len, machines.values()))} values are perf's")

    def test_where_we_differ_from_perf(self):
        def core(event, umask=0, cmask=0):
            terms = {"event": event, "umask": umask, "cmask": cmask}
            return count("cpu", {k: v for k, v in terms.items() if v})

        cycles, seconds = GENERIC["cycles"], LITERALS["duration_time"]
        rfo_hits, rfo_misses = core(0x24, 0xc2), core(0x24, 0x22)
        self.assert_close(our_values(
            "GenuineIntel-6-6A-6", given={
                "msr@smi@": 5 * 112, "pmetrics_pcu_clocks": 2000,
                "pmetrics_cores_c0": 10000, "pmetrics_cores_c3": 6000,
                "pmetrics_cores_c6": 64000, "aggr_nr": 2}), {
            "br_taken_retired": core(0xc4, 0x20) / seconds,
            "br_taken_mispred": 100 * core(0xc5, 0x20) / core(0xc4, 0x20),
            "br_cond_nt_mispred": 100 * core(0xc5, 0x10) / core(0xc4, 0x10),
            "l2_rfo_misses": rfo_misses / seconds,
            "l2_rfo_miss_ratio": 100 * rfo_misses / (rfo_hits + rfo_misses),
            "l2_totals_out": (core(0xf2, 1) / 2 + core(0xf2, 2)) / seconds,
            "fpu_assists": 100 * core(0xc1, 2, 1) / cycles,
            "port_2_3": 100 * core(0xa1, 4) / cycles,
            # Two dies of 28 cores each, and 24 more that are fused off
            "cstate_c0": 10, "cstate_c3": 6, "cstate_c6": 40,
            "smi_count": 5, "smi_num": 5})
        misses = sum(core(0x45, 1 << bit) for bit in range(8))
        self.assert_close(our_values("AuthenticAMD-25-1-1"), {
            "dtlb_l1_miss": 100 * misses / core(0x40),
            "br_total_insn_fe_resteers": core(0x91) / seconds})


class Topdown(Case):
    LEVEL_1 = {"retiring": "retiring", "frontend": "frontend_bound",
               "backend": "backend_bound", "bad_spec": "bad_speculation"}
    LEVEL_2 = ("fetch_latency", "fetch_bandwidth", "memory_bound",
               "core_bound", "branch_mispredicts", "machine_clears",
               "heavy_operations", "light_operations")
    # What a general counter gives for each field of the metrics register
    REGISTER = {
        "retiring": "UOPS_RETIRED.SLOTS",
        "fe-bound": "IDQ_UOPS_NOT_DELIVERED.CORE",
        "be-bound": "TOPDOWN.BACKEND_BOUND_SLOTS",
        "bad-spec": "TOPDOWN.SLOTS_P - IDQ_UOPS_NOT_DELIVERED.CORE - "
                    "UOPS_RETIRED.SLOTS - TOPDOWN.BACKEND_BOUND_SLOTS",
        "br-mispredict": "TOPDOWN.BR_MISPREDICT_SLOTS",
        "mem-bound": "TOPDOWN.MEMORY_BOUND_SLOTS",
        "heavy-ops": "UOPS_RETIRED.HEAVY",
        "fetch-lat": "6 * IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE"}

    def compare(self, cpuid, model, names, pmu="cpu", smt=1):
        known = catalog_events.known(model, pmu)
        formulas = perf_formulas(model, pmu) | {
            f"topdown-{field}": text for field, text in self.REGISTER.items()}
        given = LITERALS | {"#smt_on": smt, "topdown.slots": SLOTS,
                            "inst_retired.any": GENERIC["instructions"]}

        def value_of(word):
            word = re.sub(rf"^{pmu}@([^,]+)@$", r"\1", word)
            if word.lower() in given:
                return given[word.lower()]
            if word in formulas:
                return perf_value(formulas[word], value_of)
            return count_of(word.lower(), known.get)

        with self.subTest(model=model, pmu=pmu, smt=smt):
            self.assert_close(
                our_values(cpuid, pmu, {"#smt_on": smt}),
                {f"topdown_{ours}": 100 * value_of(theirs)
                 for ours, theirs in names.items()})

    def test_intels_big_cores(self):
        names = {ours: f"tma_{self.LEVEL_1.get(ours, ours)}"
                 for ours in [*self.LEVEL_1, *self.LEVEL_2]}
        self.compare("GenuineIntel-6-55-4", "x86/skylakex", names)
        self.compare("GenuineIntel-6-5E-3", "x86/skylake", names, smt=0)
        self.compare("GenuineIntel-6-6A-6", "x86/icelakex", names)
        self.compare("GenuineIntel-6-8F-8", "x86/sapphirerapids", names)
        self.compare("GenuineIntel-6-97-2", "x86/alderlake", names, "cpu_core")

    def test_intels_small_cores(self):
        names = {ours: f"tma_{theirs}" for ours, theirs in (self.LEVEL_1 | {
            "fetch_latency": "ifetch_latency", "core_bound": "core_bound",
            "resource_bound": "resource_bound",
            "branch_mispredicts": "branch_mispredicts"}).items()}
        self.compare("GenuineIntel-6-97-2", "x86/alderlake", names, "cpu_atom")
        self.compare("GenuineIntel-6-BE-0", "x86/alderlaken", names)
        self.compare("GenuineIntel-6-AA-4", "x86/meteorlake", names,
                     "cpu_atom")
        self.compare("GenuineIntel-6-AF-3", "x86/sierraforest", names)

    def expect_shares(self, cpuid, pmu, given, **shares):
        with self.subTest(cpuid=cpuid, pmu=pmu):
            self.assert_close(
                our_values(cpuid, pmu, given),
                {f"topdown_{name}": share for name, share in shares.items()})

    def test_cores_that_are_newer_than_perfs_data(self):
        """Each has 8 slots in a cycle, and 8e9 in all."""
        given = {f"pmetrics_{name}": n * 8 * 10**7 for name, n in dict(
            issue_slots=100, retired_slots=40, frontend_slots=20,
            backend_slots=30, bad_spec_slots=10, starved_cycles=1,
            latency_slots=8, mispredict_slots=7).items()}
        for cpuid, pmu in (("6-BD-1", "cpu_core"), ("6-BD-1", "cpu_atom"),
                           ("6-C6-2", "cpu_core"), ("6-CC-2", "cpu_core"),
                           ("6-CC-2", "cpu_atom"), ("6-DD-1", "cpu")):
            self.expect_shares(
                f"GenuineIntel-{cpuid}", pmu, given, retiring=40, frontend=20,
                backend=30, bad_spec=10, fetch_latency=8, fetch_bandwidth=12,
                branch_mispredicts=7, machine_clears=3)

        given = {f"cpu@{name}@": n * 10**7 for name, n in {
            "stall_slot": 600, "stall_slot_frontend": 200, "op_spec": 100,
            "stall_slot_backend": 400, "op_retired": 80, "event=0x8162": 5,
            "stall_backend": 50, "event=0x8164": 10}.items()} | {"#slots": 8}
        for midr in ("0x00000000410fd830", "0x00000000410fd8e0"):
            self.expect_shares(midr, "armv8_pmuv3_0", given, retiring=20,
                               frontend=20, backend=50, bad_spec=10,
                               memory_bound=10, core_bound=40)

    def test_zen(self):
        for cpuid, model, by, of in (
                ("AuthenticAMD-25-11-1", "x86/amdzen4", "", ""),
                ("AuthenticAMD-26-2-1", "x86/amdzen5", "by_", "from_")):
            self.compare(cpuid, model, self.LEVEL_1 | dict(zip(self.LEVEL_2, (
                f"frontend_bound_{by}latency", f"frontend_bound_{by}bandwidth",
                f"backend_bound_{by}memory", f"backend_bound_{by}cpu",
                f"bad_speculation_{of}mispredicts",
                f"bad_speculation_{of}pipeline_restarts",
                f"retiring_{of}microcode", f"retiring_{of}fastpath")),
                smt="smt_contention"))

    def test_arm(self):
        counts = {"cpu_cycles": GENERIC["cycles"], "stall_slot": 68e8,
                  "stall_slot_frontend": 27e8, "stall_slot_backend": 41e8,
                  "op_spec": 12e8, "op_retired": 1e9, "br_mis_pred": 7e6}
        given = {f"cpu@{name}@": int(n) for name, n in counts.items()}
        given["#slots"] = counts["#slots"] = 8
        for model, midr in (("cortex-a710", 0x410fd470),
                            ("neoverse-v1", 0x411fd401),
                            ("neoverse-n2-v2", 0x410fd492),
                            ("neoverse-n2-v2", 0x410fd493),
                            ("neoverse-n2-v2", 0x410fd4f0)):
            def value_of(word):
                if word.startswith("strcmp"):
                    first = int(word[17:-1], 16)
                    return int(first <= midr <= first | 0xf)
                return counts[word.lower()]

            formulas = perf_formulas(f"arm64/arm/{model}")
            with self.subTest(midr=hex(midr)):
                self.assert_close(
                    our_values(f"{midr:#018x}", "armv8_pmuv3_0", given),
                    {f"topdown_{ours}": perf_value(formulas[theirs], value_of)
                     for ours, theirs in self.LEVEL_1.items()})
