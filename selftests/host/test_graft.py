# SPDX-License-Identifier: GPL-2.0
"""The graft script, on the real drivers/perf of both kernels."""

import shutil
import subprocess

import harness
from release import PACKAGING, ShippingCase


class Graft(ShippingCase):
    def graft(self):
        return subprocess.run([harness.ROOT / PACKAGING / "graft", self.tmp],
                              capture_output=True, text=True)

    def contents(self):
        return {path: path.read_bytes() for path in self.tmp.rglob("*")
                if path.is_file()}

    def copy_kernel(self, version):
        perf = self.tmp / "drivers/perf"
        shutil.rmtree(perf, ignore_errors=True)
        perf.mkdir(parents=True)
        for name in ("Kconfig", "Makefile"):
            shutil.copy(harness.kernel_source(version) / "drivers/perf" / name,
                        perf)
        return perf

    def test_a_second_run_changes_nothing(self):
        for version in ("6.1", "6.12"):
            perf = self.copy_kernel(version)
            self.assertEqual(self.graft().returncode, 0)
            once = self.contents()
            self.assertEqual(self.graft().returncode, 0)
            self.assertEqual(self.contents(), once)
            self.assertRegex((perf / "Kconfig").read_text(),
                             r'pmetrics/module/Kconfig"\s+endmenu\s*$')
            self.assertIn(perf / "pmetrics/module/Kconfig", once)

    def test_an_update_drops_old_sources_and_keeps_packs(self):
        copy = self.copy_kernel("6.12") / "pmetrics"
        self.graft()
        (copy / "module/lang/old.c").touch()
        (copy / "site.metrics").write_text("mine")
        self.graft()
        self.assertFalse((copy / "module/lang/old.c").exists())
        self.assertEqual((copy / "site.metrics").read_text(), "mine")

    def test_what_is_not_ours_is_left_alone(self):
        self.assertIn("not a kernel source tree", self.graft().stderr)
        copy = self.copy_kernel("6.12") / "pmetrics"
        copy.mkdir()
        (copy / "theirs.c").touch()
        before = self.contents()
        done = self.graft()
        self.assertEqual(done.returncode, 1)
        self.assertIn("did not make it", done.stderr)
        self.assertEqual(self.contents(), before)
