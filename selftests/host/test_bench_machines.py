# SPDX-License-Identifier: GPL-2.0
# suite: all
# timeout: 900
"""The parts of the benchmark that need large or simulated machines run."""

import unittest

from test_bench import bench


class BenchMachines(unittest.TestCase):
    def test_they_print_their_figures(self):
        output = bench("cpus", "expiry")
        for label in ("40 against 4, % apart", "5 events: each CPU",
                      "arm64: longest expiry, in instructions",
                      "x86-64: longest expiry, in instructions"):
            self.assertRegex(output, rf"{label} +-?\d")
