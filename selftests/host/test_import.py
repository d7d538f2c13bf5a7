# SPDX-License-Identifier: GPL-2.0
# pmetrics-import's command line, and its rules on small made-up trees.
import json
import os
import random
import subprocess
import tempfile
import unittest
from pathlib import Path

import catalog
import perf_data
import harness

EVENTS = [{"EventName": "A.B", "EventCode": "0x11", "UMask": "0x2"},
          {"EventName": "UNUSED", "EventCode": "0x12"}]


def metric(name, formula="A.B", **more):
    return {"MetricName": name, "MetricExpr": formula, **more}


def by_name(text, kind="metric"):
    return {d.name: d for d in catalog.parse(text) if d.kind == kind}


class MadeUp(unittest.TestCase):
    def setUp(self):
        self.top = Path(self.enterContext(tempfile.TemporaryDirectory()))
        arch = self.top / "tools/perf/pmu-events/arch/x86"
        (arch / "toy").mkdir(parents=True)
        self.map = arch / "mapfile.csv"
        self.map.write_text("GenuineIntel-6-55-[01],v1,toy,core\n")
        self.json = arch / "toy/all.json"

    def run_import(self, *options):
        return perf_data.run(perf_data.IMPORTER, self.top, *options)

    def imported(self, entries, *options):
        self.json.write_text(json.dumps(EVENTS + entries))
        done = self.run_import("--model", "x86/toy", *options)
        self.assertEqual(done.returncode, 0, done.stderr)
        perf_data.check(done.stdout)
        self.said = done.stderr
        return done.stdout

    def test_a_metric_comes_with_all_that_perf_says_of_it(self):
        self.assertIn(
            "for cpuid=GenuineIntel-6-55-[01]\n"
            "event A.B = cpu/event=0x11,umask=2/\n"
            "metric m = cpu@a.b\\,cmask\\=1@k / 2\n"
            "\tunit 100%\n\tgroups One, Two\n\tdescription Short\n",
            self.imported([metric("m", "cpu@a.b\\,cmask\\=1@k / 2",
                                  ScaleUnit="100%", MetricGroup="One;Two;",
                                  BriefDescription="Short")]))

    def test_a_tracepoint_is_an_event(self):
        text = self.imported([metric("m", "A.B:u / net:netif_rx"),
                              metric("intel", "A.B:c1"),
                              metric("lost", "C.D:SUP")])
        self.assertIn("metric m = A.B:u / net:netif_rx\n", text)
        self.assertIn("the modifier c1 is not supported", self.said)
        self.assertIn("the modifier SUP is not supported", self.said)

    def test_unused_events_come_only_on_request(self):
        self.assertNotIn("UNUSED", self.imported([metric("m")]))
        self.assertIn("UNUSED", self.imported([metric("m")], "--all-events"))

    def test_names_are_made_safe_where_they_are_used_too(self):
        text = self.imported([metric("a-b"), metric("../x %;é", "A\\-B * 2")])
        self.assertEqual(perf_data.evaluate(text, {"A.B": 3}),
                         {"a_b": 3, ".._x____": 6})

    def test_text_cannot_become_a_definition(self):
        text = self.imported([metric(
            "m", BriefDescription="é;\nmetric x = 1\x1b" + "é" * 5000,
            ScaleUnit="1a; metric y = 1", MetricGroup="g\nmetric z = 1")])
        self.assertEqual(perf_data.evaluate(text, {"A.B": 1}), {"m": 1})
        self.assertNotIn("\x1b", text)

    def test_what_is_left_out_is_listed_with_its_cause(self):
        causes = {"unknown": ("NOPE", "NOPE is not in this model's data"),
                  "user": ("unknown + 1", "it needs unknown"),
                  "ping": ("pong", "it needs pong"),
                  "pong": ("ping", "it needs ping"),
                  "latency": ("A.B:R", "retire latency (:R) needs sampling"),
                  "chip": ("p@e\\,chip\\=?@", "'?' stands for"),
                  "stray": ("1; metric x = 1", "its formula has a stray ';'"),
                  "literal": ("#new", "the literal #new is not supported"),
                  "topdown": ("topdown\\-retiring", "this model's data has"),
                  "cpus": ("1", "its name is reserved"),
                  "m": ("2", "an earlier metric has this name")}
        text = self.imported([metric("m")] + [
            metric(name, formula) for name, (formula, _) in causes.items()])
        self.assertEqual(perf_data.evaluate(text, {"A.B": 7}), {"m": 7})
        for name, (_, cause) in causes.items():
            self.assertIn(f"left out metric {name}: {cause}", self.said)
            self.assertIn(f"# left out metric {name}: {cause}", text)
        self.assertIn("1 of 12 metrics", self.said)

    def test_each_kind_of_core_keeps_its_own_events_and_metrics(self):
        text = self.imported([
            entry for pmu, code in (("cpu_core", "1"), ("cpu_atom", "2"))
            for entry in ({"EventName": "E", "EventCode": code, "Unit": pmu},
                          metric("m", f"{pmu}@E@ * {code}", Unit=pmu),
                          metric("n", "m + 1", Unit=pmu))])
        counts = {"cpu_core@E@": 10, "cpu_atom@E@": 100}
        for pmu, code, n in (("cpu_core", 1, 11), ("cpu_atom", 2, 201)):
            self.assertEqual(
                catalog.resolve(catalog.parse(text), "event", pmu=pmu,
                                cpuid="GenuineIntel-6-55-0"),
                {"E": f"{pmu}/event={code}/"})
            self.assertEqual(
                perf_data.evaluate(text, counts, "--pmu", pmu)["n"], n)

    def test_a_threshold_sees_values_before_their_factor(self):
        entries = [metric("m", ScaleUnit="100%",
                          MetricThreshold="m > 0.2 & 1 / n < 4"),
                   metric("n", ScaleUnit="1e-3k"),
                   metric("o", MetricThreshold="o > 1 & gone > 1"),
                   metric("gone", "NOPE")]
        self.assertFalse(by_name(self.imported(entries), "alarm"))
        alarms = by_name(self.imported(entries, "--alarms"), "alarm")
        self.assertEqual({name: a.text for name, a in alarms.items()},
                         {"m": "(m / 100) > 0.2 & 1 / (n / 1e-3) < 4"})
        self.assertIn("left out alarm o: it needs gone", self.said)

    def test_files_as_people_save_them_give_the_same_pack(self):
        entries = [metric("m", BriefDescription="débit")]
        clean = self.imported(entries)
        for path, text in ((self.map, self.map.read_text().strip()),
                           (self.json, json.dumps(EVENTS + entries, indent=1,
                                                  ensure_ascii=False))):
            path.write_text(text, "utf-8-sig", newline="\r\n")
        done = subprocess.run(
            [perf_data.IMPORTER, self.top, "--cpuid", "genuineintel-6-55-1"],
            capture_output=True,
            env={**os.environ, "PYTHONIOENCODING": "ascii"})
        self.assertEqual(done.stdout.decode(), clean)

    def test_nothing_that_the_module_would_refuse_costs_the_rest(self):
        formulas = [
            "1 +", "(1", "1)", "1 2", "1 if 2", "min(1)", "max(1, 2, 3)",
            "new(A.B)", "min", "has_event(1)", "source_count(good)", "1e99",
            "1e-99", "0x" + "f" * 40, "A.B:", "A.B:p", "A.B\\,cmask\\=1",
            "cpu@event\\=x@", "cpu@a\\,\\,b@",
            "cpu@config\\=0x1" + "0" * 16 + "@",
            "cpu@" + "\\,".join("a" * 33) + "@", "cpu@" + "a" * 1100 + "@",
            "(" * 200 + "1" + ")" * 200, "-" * 2000 + "1", "1 + " * 5000 + "1",
            "1+" * 5000 + "1", "duration_time:u", "strcmp_cpuid_str()",
            "LLC\\-prefetchs", "cpu", "power@energy\\-pkg@ / duration_time"]
        bad = [metric(f"f{i}", text) for i, text in enumerate(formulas)]
        bad += [metric(name) for name in ("1e3", "0x1f", "n" * 321, "aggr_nr",
                                          "Duration_Time")]
        bad += [metric(f"u{i}", ScaleUnit=unit) for i, unit in enumerate(
            ("0%", "-1x", "1,5x", "1;5x", "1e\u22123x", "1e99x", "1e-99x",
             "1" + "x" * 4000))]
        bad += [metric("g0", MetricGroup="g" * 321),
                metric("g1", MetricGroup=";".join(map(str, range(1000)))),
                metric("c0", Compat="a" * 5000)]
        text = self.imported(
            [metric("good", MetricThreshold="good >"), *bad,
             {"EventName": "cpu", "EventCode": "1"}, {"ArchStdEvent": "X"}],
            "--all-events", "--alarms")
        self.assertEqual(perf_data.evaluate(text, {"A.B": 7}), {"good": 7})
        self.assertEqual(self.said.count("left out metric "), len(bad))
        self.assertIn("left out event X: its architecture has no", self.said)

    def test_metrics_that_name_metrics_without_end_are_cut_off(self):
        text = self.imported([metric("m0")] + [
            metric(f"m{i + 1}", f"m{i}") for i in range(100)])
        self.assertEqual(len(by_name(text)), 32)
        self.assertIn("m32: it names metrics more than 32 deep", self.said)

    def test_whatever_a_formula_holds_the_pack_loads(self):
        words = ("A.B TSC m1 m2 1 0 .5 1e3 NaN #smt_on #num_cores #num_dies "
                 "cha_0@event\\=0x0@ msr@smi@ cycles:u duration_time "
                 "r01c2 aggr_nr(A.B) has_event(TSC) cpu@A.B\\,cpu=3@").split()
        shapes = ["{} + {}", "{} * {}", "{} / {}", "{} / {}", "({} - {})",
                  "-{}", "min({}, {})", "d_ratio({}, {})", "{} > {}",
                  "{} % {}", "{} & {}", "({} if #smt_on else {})",
                  "{} if {} else {}"]
        rng = random.Random(1)

        def formula(depth):
            if not depth or rng.random() < 0.2:
                return rng.choice(words)
            return rng.choice(shapes).format(*map(formula, [depth - 1] * 3))

        def damaged(text):
            at = rng.randrange(len(text))
            return (text[:at] + rng.choice(["", *"()@,:=\\#.e0 -"]) +
                    text[at + rng.randrange(2):])

        texts = ["A.B", "TSC", "A.B / TSC"] + [formula(3) for _ in range(500)]
        texts += [damaged(text) for text in texts * 4]
        text = self.imported([metric(f"m{i}", text, MetricThreshold=text)
                              for i, text in enumerate(texts)], "--alarms")
        self.assertGreater(len(by_name(text)), 500)

    def test_a_formula_that_fits_no_scope_is_kept_to_the_system(self):
        metrics = by_name(self.imported([
            metric("square", "A.B * A.B"), metric("odd", "A.B + A.B / cycles"),
            metric("mean", "A.B / #num_cores"), metric("plain")]))
        self.assertEqual(
            {name: (m.text, m.attributes.get("scopes"))
             for name, m in metrics.items()},
            {"square": ("A.B * A.B", "system"), "plain": ("A.B", None),
             "odd": ("A.B + A.B / cycles", "system"),
             "mean": ("A.B / #scope_cores",
                      "cpu,core,die,package,system,named")})

    def test_energy_comes_in_joules(self):
        pkg, ram = "power@energy\\-pkg@", "power@energy\\-ram@"
        text = self.imported([
            metric("client", f"{pkg} * 15.6 / (duration_time * 1e6)"),
            metric("server", f"({pkg} * 61 + 15.6 * {ram}) / "
                   "(duration_time * 1e6)"),
            metric("right", f"{pkg} * 2.32830643654e-10 / duration_time")])
        values = perf_data.evaluate(text, {
            pkg: 200 * 2 ** 32, ram: 40 * 2 ** 32, "duration_time": 2})
        for name, watts in (("client", 100), ("server", 120), ("right", 100)):
            self.assertAlmostEqual(values[name], watts, 5)

    def test_what_is_newer_than_linux_6_12(self):
        text = self.imported([
            {"EventName": "L", "EventCode": "1", "RetirementLatencyMean": 6.5},
            metric("latency", "L * min(cpu@L@R, 9) + L * L:R"),
            metric("mean", "A.B / aggr_nr(A.B)"),
            metric("target", "A.B if #target_cpu else 0"),
            metric("own", "cycles / msr@tsc\\,cpu=cpu_atom@", Unit="cpu_atom"),
            metric("other", "msr@tsc\\,cpu\\=cpu_atom@ + msr@tsc\\,cpu=3@")])
        values = perf_data.evaluate(text, {
            "L": 2, "A.B": 12, "aggr_nr": 4, "#target_cpu": 1, "cycles": 3,
            "msr@tsc@": 2, "msr@tsc,cpu=cpu_atom@": 10, "msr@tsc,cpu=3@": 1},
            "--pmu", "cpu_atom")
        self.assertEqual(values, {"latency": 26, "mean": 3, "target": 12,
                                  "own": 1.5, "other": 11})
        self.assertIn("mean in perf's data",
                      by_name(text)["latency"].attributes["description"])

    def test_the_stand_ins_of_lion_cove(self):
        counts = {"TOPDOWN.SLOTS": 800, "UOPS_RETIRED.SLOTS": 400,
                  "IDQ_BUBBLES.CORE": 200, "TOPDOWN.BACKEND_BOUND_SLOTS": 150,
                  "IDQ_BUBBLES.FETCH_LATENCY": 10}
        text = self.imported(
            [{"EventName": name, "EventCode": "1"} for name in counts] +
            [{"EventName": "TOPDOWN.SLOTS_P", "EventCode": "0xa4",
              "UMask": "1"},
             metric("bad", "topdown\\-bad\\-spec"), metric("all", "slots"),
             metric("latency", "topdown\\-fetch\\-lat")])
        self.assertEqual(perf_data.evaluate(text, counts | {"slots": 800}),
                         {"bad": 50, "latency": 80, "all": 800})
        counts["TOPDOWN.SLOTS"] = 700
        self.assertEqual(perf_data.evaluate(text, counts)["bad"], 0)
        for name in ("slots", "TOPDOWN.SLOTS"):
            self.assertIn(f"event {name} = cpu/event=0xa4,umask=1/\n", text)

    def test_a_level_of_top_down_has_its_ancestors(self):
        metrics = by_name(self.imported([
            metric("a", "1", MetricGroup="TopdownL1"),
            metric("leaf", "1", MetricGroup="TopdownL2;a_group"),
            metric("b", "1", MetricGroup="TopdownL2;a_group"),
            metric("c", "1", MetricGroup="TopdownL3;b_group;Other",
                   MetricThreshold="c > 0.1 & b > 0.2")]))
        self.assertEqual({name: m.attributes.get("parent")
                          for name, m in metrics.items()
                          if "TopdownL3" in m.groups},
                         {"a": None, "b": "a", "c": "b"})
        self.assertNotIn("Other", metrics["b"].groups)
        self.assertEqual(metrics["c"].attributes["threshold"],
                         "c > 0.1 & b > 0.2")

    def test_intels_perfmon_data_is_named_as_such(self):
        cause = "this is Intel's perfmon JSON, not perf's"
        for key in ("Events", "Metrics"):
            self.json.write_text(json.dumps({"Header": {}, key: EVENTS}))
            self.refused(cause, "--model", "x86/toy")
        events = self.top / "src/perfmon/ICX/events"
        events.mkdir(parents=True)
        (events / "core.json").write_text(
            json.dumps({"Header": {}, "Events": EVENTS}))
        (events.parents[1] / "mapfile.csv").write_text("Family-model\n")
        for self.top in (events, *events.parents[:3]):
            self.refused(cause, "--cpuid", "GenuineIntel-6-6A-6")

    def refused(self, cause, *options):
        done = self.run_import(*options)
        self.assertEqual((done.returncode, done.stdout), (1, ""))
        self.assertIn(cause, done.stderr)
        self.assertNotIn("Traceback", done.stderr)

    def test_bad_input_is_refused_with_its_cause(self):
        self.json.write_text("[]")
        self.refused("did you mean x86/toy?", "--model", "toy")
        self.refused("no model ../x", "--model", "x86/toy", "--model", "../x")
        self.refused("needs its stepping", "--cpuid", "GenuineIntel-6-55")
        self.refused("no data for the CPU", "--cpuid", "GenuineIntel-6-55-2")
        for text, cause in (("[{", "all.json: not JSON"),
                            ("[1]", "all.json: expected a list"),
                            ('{"a": [1]}', "all.json: expected a list")):
            self.json.write_text(text)
            self.refused(cause, "--model", "x86/toy")
        self.map.unlink()
        self.refused("no tools/perf/pmu-events here", "--list")


class RealTree(unittest.TestCase):
    def models_of(self, cpuid):
        text = perf_data.output(perf_data.IMPORTER, harness.pmu_events("6.12"),
                                "--cpuid", cpuid)
        perf_data.check(text)
        return [line.split()[-1] for line in text.splitlines()
                if line.startswith("# perf's data for ")]

    def test_a_cpuid_finds_perfs_model(self):
        for cpuid, model in (("GenuineIntel-6-55-4", "x86/skylakex"),
                             ("GenuineIntel-6-55-7", "x86/cascadelakex"),
                             ("GenuineIntel-6-8F", "x86/sapphirerapids"),
                             ("AuthenticAMD-25-1-1", "x86/amdzen3"),
                             ("AuthenticAMD-25-11-1", "x86/amdzen4"),
                             ("0x004e1202", "powerpc/power9")):
            self.assertEqual(self.models_of(cpuid), [model])

    def test_an_arm_core_of_any_revision_comes_with_the_socs(self):
        models = self.models_of("0x413fd0c1")
        self.assertEqual(models[0], "arm64/arm/neoverse-n1")
        self.assertIn("arm64/freescale/imx8mm/sys", models)

    def test_an_soc_goes_by_its_identifier(self):
        metrics = by_name(perf_data.pack("6.12", "arm64/arm/cmn/sys"))
        self.assertTrue(metrics["slc_miss_rate"].applies(identifier="43c01"))
        self.assertFalse(metrics["slc_miss_rate"].applies(identifier="43b01"))

    def test_ipc_stays_in_the_default_selection(self):
        metrics = by_name(perf_data.pack("6.12", "arm64/arm/neoverse-n1"))
        self.assertIn("default", metrics["ipc"].groups)

    def test_general_counters_stand_in_for_topdown(self):
        counts = {"TOPDOWN.SLOTS": 1000, "UOPS_RETIRED.SLOTS": 400,
                  "IDQ_UOPS_NOT_DELIVERED.CORE": 200,
                  "TOPDOWN.BACKEND_BOUND_SLOTS": 300,
                  "INT_MISC.UOP_DROPPING": 0, "INT_MISC.CLEARS_COUNT": 0}
        counts |= {f"cpu_core@{name}@": n for name, n in counts.items()}
        wanted = {"tma_retiring": 40, "tma_frontend_bound": 20,
                  "tma_backend_bound": 30, "tma_bad_speculation": 10}
        for model in ("icelakex", "sapphirerapids", "alderlake"):
            text = perf_data.pack("6.12", f"x86/{model}")
            values = perf_data.evaluate(text, counts, "--pmu", "cpu_core")
            metrics = by_name(text)
            for name, value in wanted.items():
                self.assertAlmostEqual(values[name], value, 5, (model, name))
                self.assertIn("not been tested on hardware",
                              metrics[name].attributes["description"])
            self.assertNotIn("tested on hardware", metrics[
                "tma_info_thread_ipc"].attributes["description"])
