# SPDX-License-Identifier: GPL-2.0
# The reader's size, its builds for other machines, and its manual.
# packages: musl-tools qemu-user mandoc
import re
import resource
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

    def with_musl(self, limit, tiny=False):
        reader = build.musl_reader(tiny)
        size = reader.stat().st_size
        print(f"# {reader.parent.name}, static and stripped, has {size} bytes")
        self.assertLessEqual(size, limit * 1024)
        self.check_it_reads(reader)
        return reader

    def test_it_fits_192_kib_with_musl(self):
        self.with_musl(192)

    def test_a_tiny_one_fits_80_kib_and_prints_the_same(self):
        r = Records()
        for metric in range(30):
            r.metric(f"m{metric}", "%")
            self.describe(f"m{metric}", description="words", groups="all")
            for cpu in range(200):
                r.value(metric, f"cpu{cpu}", f"{cpu * 40 + metric}.125")
        self.put("snapshot", r)
        self.put("history", r)
        self.put("alarms/slow/raised", "cpu3\n")
        self.put("alarms/slow/count", "1\n")
        self.put("selected", "all\n")
        commands = ["show all", "show -f csv", "show -f prometheus", "list",
                    "history m1", "list m2", "select", "wait slow"]
        wanted = [self.output(*command.split()) for command in commands]

        self.reader = self.with_musl(80, tiny=True)
        for command, text in zip(commands, wanted):
            self.assertEqual(self.output(*command.split()), text, command)
        self.assertEqual(self.output("-f", "json").count(".125000"), 6000)
        self.output("load", self.put("define", "metric one = 1\n"))
        r.frozen = 100
        self.put("history", r)
        self.put("frozen", "100\n")
        saved = self.output("record", self.dir / "out", "-n", 1).strip()
        self.assertIn('"metrics/m1/description":"words"', cache.run(
            harness.host_reader(), "history", "-i", saved, "-f", "json"))
        for command in ("top", "stat true", "eval x", "history -f plot",
                        "history -f svg", "history -f trace",
                        "show --span 2", "list --events"):
            self.assertIn("TINY=1", self.error(2, *command.split()), command)

    def test_a_tiny_one_reuses_its_memory(self):
        r = Records()
        r.metric("m")
        for cpu in range(2000):
            r.value(0, f"cpu{cpu}", 1)
        self.put("generation", "0\n")
        self.put("snapshot", r)
        limit = 16 << 20  # a window takes over 0.5 MiB
        with subprocess.Popen(
                [self.with_musl(80, tiny=True), "-n", "100",
                 "-f", "json", "--dir", self.dir], stdout=subprocess.PIPE,
                preexec_fn=lambda: resource.setrlimit(
                    resource.RLIMIT_AS, (limit, limit))) as reader:
            for window in range(101, 201):
                # It is held up in the middle of a line that fills the pipe.
                reader.stdout.read(1)
                r.window = window
                self.put("snapshot", r)
                (self.dir / "generation").write_text(f"{window}\n")
                self.assertTrue(reader.stdout.readline().endswith(b"}\n"))
        self.assertEqual(reader.returncode, 0)

    def test_arm64(self):
        self.check_it_reads("qemu-aarch64", build.reader(arch.ARCHES["arm64"]))

    def test_32_bit_arm(self):
        self.check_it_reads("qemu-arm", build.reader(arch.ARCHES["armhf"]))

    def test_the_manual_page_has_every_command_and_option(self):
        cache.run("mandoc", "-Tlint", "-Werror", MANUAL)
        page = MANUAL.read_text().replace("\\-", "-")
        commands = re.findall(r"(?m)^  (\w+)  ",
                              cache.run(self.reader, "--help"))
        self.assertEqual(len(commands), 15)
        for command in commands:
            self.assertRegex(page, rf"\.TP\n\.B[IR]? {command}\b")
            for option in re.findall(
                    r"--\w+", cache.run(self.reader, command, "--help")):
                self.assertIn(option, page)
