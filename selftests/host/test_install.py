# SPDX-License-Identifier: GPL-2.0
# suite: all
# timeout: 3000
# packages: build-essential debhelper dh-dkms git kmod openssl pahole
"""make install, dist and deb, and the manual's commands for an image."""

import shutil
import subprocess

import harness
from release import ShippingCase, examples, kernel, unpack_release
from harness import build, debian, kernels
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
                     "bin/pmetrics-textfile",
                     "lib/systemd/system/pmetrics-textfile.service",
                     "share/doc/pmetrics/images.rst"):
            self.assertTrue((root / "opt" / name).is_file(), name)
        module, = root.glob(f"lib/modules/{stock.release}/*/pmetrics.ko")
        self.assert_works(stock, module, root / "opt/bin/pmetrics")

    def test_the_debian_packages_hold_programs_that_run(self):
        root = self.tmp / "root"
        run("make", "-C", harness.ROOT, "deb", f"OUTPUT={self.tmp}")
        for name in ("pmetrics", "pmetrics-dkms"):
            deb, = self.tmp.glob(f"{name}_*.deb")
            run("dpkg-deb", "-x", deb, root)
        version = run("dpkg-deb", "-f", deb, "Version").strip()
        self.assertEqual(run(root / "usr/bin/pmetrics", "--version"),
                         f"pmetrics {version}\n")
        self.assertIn("--cpuid", run(root / "usr/bin/pmetrics-import", "-h"))

    def follow(self, title, tree):
        """Run the manual's commands, with self.tmp as the home directory."""
        return run("env", f"HOME={self.tmp}", f"MAKEFLAGS=-s {JOBS}", "bash",
                   "-ec", examples("images", title)[0], cwd=tree)

    def test_the_manual_builds_shrinks_and_signs_for_arm64(self):
        tree, stock = unpack_release(self.tmp / "src"), kernel("6.12", "arm64")
        build.compiler(stock.arch)
        (self.tmp / "linux").symlink_to(stock.headers)
        (self.tmp / "board.metrics").write_text("metric packed = 6 * 7\n")
        self.follow("Any root file system", tree)
        self.assertTrue(any(self.tmp.glob("rootfs/lib/*/*/*/pmetrics.ko*")))
        self.assertIn("aarch64", run("aarch64-linux-gnu-objdump", "-f",
                                     self.tmp / "rootfs/usr/bin/pmetrics"))
        self.assertIn(b"metric packed", (tree / "pmetrics.ko").read_bytes())

        self.follow("Leave features out", tree)
        run("openssl", "req", "-x509", "-nodes", "-subj", "/CN=Test key",
            "-keyout", "key.pem", "-outform", "DER", "-out", "certificate.der",
            cwd=self.tmp)
        self.assertEqual(self.follow("Sign the module", tree), "Test key\n")
        small = {"pmetrics.ko": (tree / "pmetrics.ko").read_bytes()}
        with harness.Guest("arm64-icount", modules=small,
                           tools=False) as guest:
            self.assertEqual(guest.sh("""
                pm_load 'define=alarm high = 1 > 2'
                test -d $PM/alarms/high; test ! -e $PM/history
                pm_write define 'metric two = 2'; pm_write selected two
                cat $PM/cpu0/two"""), "2.000000\n")

    def test_the_manual_configures_a_kernel_with_it_built_in(self):
        debian.install(*kernels.BUILD_PACKAGES)
        linux = self.tmp / "linux"
        run("cp", "-R", "--symbolic-link", harness.kernel_source(), linux)
        run("make", "-C", linux, "tinyconfig")
        self.follow("Built into the kernel", harness.ROOT)
        self.assertIn("\nCONFIG_PMETRICS=y\n", (linux / ".config").read_text())
