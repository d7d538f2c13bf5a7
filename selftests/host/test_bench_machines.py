# SPDX-License-Identifier: GPL-2.0
# suite: all
# timeout: 900
"""The parts of the benchmark that need large or simulated machines."""

import re

import test_bench
import harness


class BenchMachines(test_bench.BenchCase):
    @classmethod
    def setUpClass(cls):
        cls.measure(200, "cpus", "expiry", "msrs", "size")

    def test_pmetrics_is_above_the_floor_on_any_number_of_cpus(self):
        for cpus in (4, 40):
            self.assert_rising(0, f"floor, {cpus} CPUs",
                               f"pmetrics, {cpus} CPUs")
        few, many = (self.figures[f"pmetrics, {n} CPUs"] for n in (4, 40))
        # It is rounded to a tenth, and they to an instruction.
        self.assertAlmostEqual(self.figures["40 against 4, % apart"],
                               100 * abs(many - few) / few,
                               delta=0.05 + 100 * (few + many) / 2 / few**2)

    def test_more_events_take_more_memory(self):
        selections = "default here, 2 events", "default as on x86, 5 events"
        self.assert_rising(0, *(f"{each}: each CPU" for each in selections))
        for each in selections:
            self.assert_rising(f"{each}: each CPU", f"{each}: fixed")

    def test_the_budget_bounds_an_expiry(self):
        """It is an upper estimate of arm64 instructions."""
        budget = int(re.search(r"PMET_EXPIRY_BUDGET\s+(\d+)", (
            harness.ROOT / "module/plan/plan.h").read_text())[1])
        self.assert_rising("arm64: longest expiry, in instructions", budget)
        for arch in ("arm64", "x86-64"):
            # perf has over 200 for this CPU, and each takes an instruction.
            self.assert_rising(200, f"{arch}: metrics measured",
                               f"{arch}: longest expiry, in instructions")

    def test_a_sample_reads_each_counter_once_and_writes_nothing(self):
        for machine in ("qemu-zen3", "qemu-icelake"):
            self.assertEqual([self.figures[f"{machine}, 4 events: {access}"]
                              for access in ("rdpmc", "write_msr")], [4, 0])
            self.assert_rising(
                7, f"{machine}, a turn of 4 for 4: write_msr")

    def test_each_step_makes_the_module_smaller(self):
        for build in ("everything", "minimal"):
            self.assert_rising(0, f"{build}, the last with xz",
                               f"{build}, --strip-unneeded: file",
                               f"{build}, --strip-debug: file")
        self.assert_rising(0, "minimal, --strip-debug: loaded",
                           "everything, --strip-debug: loaded")

    def test_each_verdict_follows_from_its_figure(self):
        self.assert_verdicts(11)
