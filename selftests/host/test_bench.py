# SPDX-License-Identifier: GPL-2.0
# timeout: 600
"""The benchmark runs. Its figures are no concern of a test."""

import subprocess
import unittest

import vm


def bench(*parts):
    return subprocess.run(
        ["make", "-s", "bench", f"ARGS=--samples 8 {' '.join(parts)}"],
        cwd=vm.ROOT, stdout=subprocess.PIPE, text=True, check=True).stdout


class Bench(unittest.TestCase):
    def test_the_quick_parts_print_their_figures(self):
        output = bench("sample", "read", "metrics", "snapshot", "quiet",
                       "size")
        for label in ("pmetrics / floor", "cpu0/ipc / uevent_seqnum",
                      "planning, 300 / 30", "files / snapshot",
                      "enable 0: callbacks in 10 s", "strip --strip-unneeded"):
            self.assertRegex(output, rf"(?m)^  {label} +-?\d")
