# SPDX-License-Identifier: GPL-2.0
# packages: rsync
# kernels: 6.12
"""The selftests as one of kselftest's targets, once they are grafted."""

import os
import shutil
import subprocess

import harness
from release import PACKAGING, ShippingCase
from harness.cache import run

KSELFTEST = "tools/testing/selftests"
RESULT = r"(?m)^{} 1 selftests: pmetrics: run_kselftest.sh{}$".format


class Kselftest(ShippingCase):
    def graft(self, version):
        """Into a copy of as much of the kernel as kselftest needs."""
        self.tree = self.tmp / version
        self.tree.mkdir()
        run("cp", "-R", "--parents", "drivers/perf/Kconfig",
            "drivers/perf/Makefile", "scripts/subarch.include",
            *(f"{KSELFTEST}/{name}" for name in (
                "Makefile", "lib.mk", "kselftest", "run_kselftest.sh")),
            self.tree, cwd=harness.kernel_source(version))
        run(harness.ROOT / PACKAGING / "graft", self.tree)

    def make(self, *args, **variables):
        return subprocess.run(
            ["make", "-C", self.tree / KSELFTEST, "TARGETS=pmetrics", *args],
            env=os.environ | variables, stdout=subprocess.PIPE, text=True,
            check=True).stdout

    def run_tests(self, script, *args, uid=0):
        """The host must load no module, so a script stands in for ours."""
        guest = self.tree / KSELFTEST / "pmetrics/guest"
        shutil.rmtree(guest)
        guest.mkdir()
        (guest / "only.sh").write_text(
            f'# machines: board\n. "$SELFTESTS/lib.sh"\n{script}\nfinish\n')
        (self.tmp / "id").write_text(f"#!/bin/sh\necho {uid}\n")
        (self.tmp / "id").chmod(0o755)
        return self.make("run_tests", *args,
                         PATH=f"{self.tmp}:{os.environ['PATH']}")

    def test_run_tests_gives_each_outcome(self):
        for version, args in ("6.1", []), ("6.12", [f"O={self.tmp}/o"]):
            self.graft(version)
            output = self.run_tests("check spins spin user 1", *args)
            self.assertIn("\n#   ok 1 spins\n", output)
            self.assertRegex(output, RESULT("ok", ""))
            self.assertRegex(self.run_tests("fail it", *args),
                             RESULT("not ok", " # exit=1"))
            self.assertRegex(self.run_tests("fail it", *args, uid=1000),
                             RESULT("ok", " # SKIP"))

    def test_what_it_installs_runs_on_a_machine_with_no_pmu(self):
        self.graft("6.12")
        installed = self.tmp / "installed"
        self.make("install", f"INSTALL_PATH={installed}")
        tests = sorted(installed.glob("pmetrics/guest/*.sh"))
        self.assertEqual([test.name for test in tests], sorted(
            test.name for test in harness.ROOT.glob("selftests/guest/*.sh")))
        # One that needs a helper program, and one that must skip, are enough.
        for test in tests:
            if test.stem not in ("sched", "real_pmu"):
                test.unlink()
        files = {f"/opt/{path.relative_to(installed)}": path
                 for path in installed.rglob("*") if path.is_file()}
        with harness.Guest("nopmu", files=files, tools=False) as guest:
            # kselftest's runner gives timeout an option that busybox's lacks.
            output = guest.sh("""
                rm -r /selftests /lib/modules/*.ko /usr/bin/timeout
                ln -s /proc/self/fd/1 /dev/stdout
                env -i PATH=$PATH /opt/run_kselftest.sh | cat""")
        self.assertIn("\n# timeout set to 900\n", output)
        self.assertRegex(output, r"\n# ok \d+ sched\n")
        self.assertRegex(output, r"\n# ok \d+ real_pmu # SKIP needs a PMU")
        self.assertRegex(output, RESULT("ok", ""))

    def test_a_directory_that_is_not_ours_is_left_alone(self):
        self.graft("6.12")
        tests = self.tree / KSELFTEST / "pmetrics"
        (tests / ".grafted").unlink()
        with self.assertRaisesRegex(harness.Error, "did not make it"):
            run(harness.ROOT / PACKAGING / "graft", self.tree)
        self.assertFalse((tests / ".grafted").exists())
