# SPDX-License-Identifier: GPL-2.0
# suite: all
# timeout: 3000
# packages: build-essential debhelper dh-dkms dkms git kmod
"""make install, dist and deb, and the installed selftests."""

import shutil
import subprocess

import harness
from release import ShippingCase, kernel, unpack_release
from harness.cache import BUILD, JOBS, run


class Install(ShippingCase):
    def assert_runs_the_main_job(self, tree):
        shown = run("make", "-C", tree, "run")
        self.assertRegex(shown,
                         r"cat /sys/kernel/pmetrics/cpu3/upc\n\d\.\d{6}\n")

    def test_the_tarball_runs_the_main_job(self):
        tree = unpack_release(BUILD / "release")
        self.assert_runs_the_main_job(tree)
        done = subprocess.run(
            ["make", "-s", "run", "CMD=x='a  $b'; echo \"$x\"; exit 5"],
            cwd=tree, capture_output=True, text=True)
        self.assertEqual(done.stdout, "a  $b\n")
        self.assertIn("Error 5", done.stderr)
        self.assertIn("SIMULATED", done.stderr)

    def test_a_clone_runs_the_main_job(self):
        if not (harness.ROOT / ".git").exists():
            self.skipTest("this is not a git checkout")
        tree = BUILD / "clone"
        shutil.rmtree(tree, ignore_errors=True)
        run("git", "clone", harness.ROOT.as_uri(), tree)
        self.assert_runs_the_main_job(tree)
        self.assertEqual(run("git", "status", "-s", "--ignored", cwd=tree), "")

    def test_make_install(self):
        tree, root = unpack_release(self.tmp / "src"), self.tmp / "root"
        stock = kernel("6.1")
        run("make", JOBS, "-C", tree, "install", f"KDIR={stock.headers}",
            f"DESTDIR={root}", "PREFIX=/opt", "LDFLAGS=-static")
        for name in ("bin/pmetrics-import", "include/pmetrics.h",
                     "share/man/man1/pmetrics.1",
                     "share/doc/pmetrics/images.rst"):
            self.assertTrue((root / "opt" / name).is_file(), name)
        module, = root.glob(f"lib/modules/{stock.release}/*/pmetrics.ko")
        self.assert_works(stock, module, root / "opt/bin/pmetrics")

    def test_the_dkms_package_builds_a_module_that_works(self):
        root, state = self.tmp / "root", self.tmp / "dkms"
        run("make", "-C", harness.ROOT, "deb", f"OUTPUT={self.tmp}")
        for name in ("pmetrics", "pmetrics-dkms"):
            deb, = self.tmp.glob(f"{name}_*.deb")
            run("dpkg-deb", "-x", deb, root)
        version = run("dpkg-deb", "-f", deb, "Version").strip()
        self.assertEqual(run(root / "usr/bin/pmetrics", "--version"),
                         f"pmetrics {version}\n")
        self.assertIn("--cpuid", run(root / "usr/bin/pmetrics-import", "-h"))

        stock = kernel("6.1")
        state.mkdir()
        run("/usr/sbin/dkms", "build", f"pmetrics/{version}",
            "-k", stock.release, "--kernelsourcedir", stock.headers,
            "--dkmstree", state, "--sourcetree", root / "usr/src")
        module, = state.glob(f"*/{version}/*/*/module/pmetrics.ko")
        self.assert_works(stock, module)

    def test_the_installed_selftests_run_without_the_harness(self):
        installed = self.tmp / "installed"
        run("make", "-C", harness.ROOT / "selftests", "install",
            f"O={self.tmp}/o", f"INSTALL_PATH={installed}",
            "CROSS_COMPILE=aarch64-linux-gnu-")
        files = {f"/opt/{path.relative_to(installed)}": path
                 for path in installed.rglob("*") if path.is_file()}
        # Without -icount, QEMU's cycles are the host's time, stalls included.
        with harness.Guest("arm64-icount", needs=["perf"], files=files,
                           tools=False) as guest:
            output = guest.sh("rm -r /selftests /lib/modules/*.ko; "
                              "env -i PATH=$PATH /opt/run_kselftest.sh", 600)
        self.assertRegex(output, r"  ok \d+ cycles_user agrees with perf.*t\n")
        self.assertRegex(output, r"\nok \d+ board\n")
        self.assertRegex(output, r"\nok \d+ kunit # SKIP")
