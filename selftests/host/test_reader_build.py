# SPDX-License-Identifier: GPL-2.0
# The reader's size, its builds for other machines, and its manual.
# packages: musl-tools qemu-user mandoc
import re
import subprocess

import harness
from fake_module import ReaderCase, Records
from harness import arch, build, cache

SOURCE = harness.ROOT / "userspace"
MANUAL = SOURCE / "packaging/pmetrics.1"


class Build(ReaderCase):
    def check_it_reads(self, *command):
        r = Records()
        r.value(r.metric("x", "MB"), "cpu3", f"-{2**70}.25")
        r.total(r.event("cycles"), "cpu3", 2**64 - 1)
        text = cache.run(*command, "-f", "prometheus", "-i",
                         self.put("saved", r))
        self.assertIn(f'_x_bytes{{cpu="3"}} -{2**70}250000\n', text)
        self.assertIn(f'event="cycles"}} {2**64 - 1}\n', text)

    def test_it_fits_192_kib_with_musl(self):
        output = cache.BUILD / "reader-musl"
        done = subprocess.run(
            ["make", "-s", "-C", SOURCE, f"O={output}", "CC=musl-gcc",
             "LDFLAGS=-static -s"], capture_output=True, text=True)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        size = (output / "pmetrics").stat().st_size
        print(f"# the stripped static reader has {size} bytes with musl")
        self.assertLessEqual(size, 192 * 1024)
        self.check_it_reads(output / "pmetrics")

    def test_arm64(self):
        self.check_it_reads("qemu-aarch64", build.reader(arch.ARCHES["arm64"]))

    def test_32_bit_arm(self):
        self.check_it_reads("qemu-arm", build.reader(arch.ARCHES["armhf"]))

    def test_the_manual_page_has_every_command_and_option(self):
        cache.run("mandoc", "-Tlint", "-Werror", MANUAL)
        page = MANUAL.read_text().replace("\\-", "-")
        commands = re.findall(r"(?m)^  (\w+)  ",
                              cache.run(self.reader, "--help"))
        self.assertEqual(len(commands), 14)
        for command in commands:
            self.assertRegex(page, rf"\.TP\n\.B[IR]? {command}\b")
            for option in re.findall(
                    r"--\w+", cache.run(self.reader, command, "--help")):
                self.assertIn(option, page)
