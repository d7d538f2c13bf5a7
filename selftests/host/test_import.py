# SPDX-License-Identifier: GPL-2.0
# pmetrics-import's command line, and its rules on small made-up trees.
import json
import os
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
                            ('[{"ArchStdEvent": "X"}]', "standard event X")):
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
                  "TOPDOWN.BAD_SPEC_SLOTS": 100,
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
