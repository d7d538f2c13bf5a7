# SPDX-License-Identifier: GPL-2.0
# suite: all
# timeout: 3000
# packages: qemu-user gcc-s390x-linux-gnu libc6-dev-s390x-cross
# packages: gcc-powerpc-linux-gnu libc6-dev-powerpc-cross
"""The number and language tests, big-endian, with 64-bit and 32-bit words."""

import os
import sys
import unittest
from unittest import mock

import harness
from harness import ktap
from harness.cache import run


class BigEndian(unittest.TestCase):
    def assert_passes_on(self, arch):
        with mock.patch.dict(os.environ, PMETRICS_HOST_ARCH=arch):
            elf = harness.host_reader().with_suffix("").read_bytes()
            self.assertEqual(elf[5], 2, "EI_DATA is not big-endian")
            for name in ("num", "lang"):
                output = run(sys.executable, "-m", "harness.unittest_ktap",
                             harness.ROOT / f"selftests/host/test_{name}.py")
                tally = ktap.count(output, 0)
                print(f"# {name} on {arch}: {tally}")
                self.assertEqual(tally.failures, [], output)

    def test_s390x(self):
        self.assert_passes_on("s390x")

    def test_powerpc(self):
        self.assert_passes_on("powerpc")
