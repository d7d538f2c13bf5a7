# SPDX-License-Identifier: GPL-2.0
# suite: all
# timeout: 3000
# packages: clang gcc-riscv64-linux-gnu
"""Builds with another compiler, and for an architecture with no guest."""

import tempfile
import unittest
from pathlib import Path

import harness
from harness import build, kernels
from harness.arch import Arch
from harness.cache import JOBS, cached, digest, run

CONFIG = """CONFIG_SMP=y
CONFIG_MMU=y
CONFIG_MODULES=y
CONFIG_SYSFS=y
CONFIG_PERF_EVENTS=y
CONFIG_64BIT=y
CONFIG_FRAME_WARN=2048
"""


class Portable(unittest.TestCase):
    def assert_builds(self, name, cross_compile, *args):
        args = (f"CROSS_COMPILE={cross_compile}", *args)

        def prepare(output):
            kernels.configure(harness.kernel_source(), output, CONFIG, *args)
            run("make", "-C", output, JOBS, *args, "modules_prepare")

        headers = cached(f"{name}-{digest(CONFIG)}",
                         f"# Preparing headers for {name}", prepare)
        arch = Arch(name, "", cross_compile, "gcc", "", "", "")
        tree = Path(self.enterContext(tempfile.TemporaryDirectory()))
        build.mirror(tree)
        # With no vmlinux to link against, stop short of modpost.
        warnings = build.kbuild(kernels.Kernel(name, arch, Path(), headers),
                                tree, Path(), *args, "W=1", "pmetrics.o")
        self.assertEqual(warnings, "")
        needed = run(f"{cross_compile}nm", "-u", tree / "pmetrics.o")
        self.assertIn("perf_event_create_kernel_counter", needed)
        self.assertNotRegex(needed, r"__u?(div|mod|mul)[dt]i3")

    def test_clang(self):
        self.assert_builds("clang", "", "CC=clang")

    def test_riscv64(self):
        self.assert_builds("riscv64", "riscv64-linux-gnu-", "ARCH=riscv")
