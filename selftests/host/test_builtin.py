# SPDX-License-Identifier: GPL-2.0
# suite: all
# timeout: 3000
"""Grafted and built in: no modules, SMP, debugfs or firmware loader."""

import shutil
import unittest
from pathlib import Path

import harness
from release import PACKAGING
from harness import kernels
from harness.arch import ARCHES
from harness.cache import BUILD, JOBS, locked, run


def build_kernel():
    source, output = BUILD / "builtin/source", BUILD / "builtin/output"
    with locked(output):
        if not source.exists():
            run("cp", "-al", harness.kernel_source(), source)
        for _ in range(2):
            run(harness.ROOT / PACKAGING / "graft", source)
        (source / "drivers/perf/pmetrics/site.metrics").write_text(
                 "metric packed = 6 * 7\n")
        copy = source / "drivers/perf/pmetrics"
        shutil.copy(Path(__file__).with_name("early_consumer.c"), copy)
        with open(copy / "Kbuild", "a") as kbuild:
            kbuild.write("obj-y += early_consumer.o\n")
        kernels.configure(source, output, kernels.config_fragment("builtin"))
        run("make", "-C", output, JOBS, "bzImage")
    return kernels.Kernel("builtin", ARCHES["amd64"],
                          output / "arch/x86/boot/bzImage", output)


class BuiltIn(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.kernel = build_kernel()

    def guest(self, cmdline):
        return harness.Guest("nopmu", self.kernel, cmdline=cmdline, smp="1",
                             modules={}, tools=False, needs=["reader"])

    def test_the_kernel_is_as_small_as_claimed(self):
        config = (self.kernel.headers / ".config").read_text()
        self.assertNotRegex(config,
                            "CONFIG_(MODULES|SMP|DEBUG_FS|FW_LOADER)=")

    def test_the_command_line_sets_it_up(self):
        with self.guest("pmetrics.interval_ms=500 "
                        "pmetrics.selected=packed,clock pmetrics.define="
                        r'"metric clock = cpu\-clock / duration_time"'
                        ) as guest:
            interval, packed, clock = guest.sh(
                "wait_windows 2; cd $PM; "
                "cat interval_ms cpu0/packed system/clock").split()
            self.assertEqual((interval, packed), ("500", "42.000000"))
            self.assertAlmostEqual(float(clock) / 1e9, 1, delta=0.05)
            self.assertIn("packed", guest.sh("pmetrics"))
            self.assertNotEqual(guest.run("echo x >$PM/load").status, 0)
            self.assertIn("firmware", guest.sh("cat $PM/last_error").lower()
                          .replace("fw_loader", "firmware"))

    def test_with_no_cgroups_or_tracepoints_the_rest_works(self):
        with self.guest("pmetrics.selected=busy pmetrics.interval_ms=100"
                        ) as guest:
            self.assertEqual(guest.sh("""
                pm_write define 'scope web = cgroup /web; scope init = pid 1
                    scope one = cpus 0; alarm a = busy > 1; scope init'
                cd $PM; cat scopes/*/scope-status alarms/a/status
                """).splitlines(), [
                "unavailable: pid 1; this kernel has no tracepoints, by which "
                "tasks are followed", "ok: cpus 0",
                "unavailable: cgroup /web; this kernel has no cgroups",
                "unavailable: this kernel has no tracepoints, by which tasks "
                "are followed"])
            # This kernel's tick never stops, so idle time comes from that.
            busy = guest.sh("yes >/dev/null 2>&1 & wait_windows 3;"
                            " cat $PM/scopes/one/busy; kill $!")
            self.assertGreater(float(busy), 95)
            ran = guest.sh("pmetrics stat -e cpu_time -f csv -o - "
                           "sh -c 'yes >/dev/null & sleep 1; kill $!; wait'")
            self.assertAlmostEqual(float(ran.splitlines()[1].split(",")[4]),
                                   1, delta=0.5)

    def test_a_consumer_that_came_too_early_is_probed_again(self):
        with self.guest("") as guest:
            self.assertEqual(
                guest.sh("dmesg | sed -n 's/.*early_consumer: //p'").split(),
                ["deferred", "held"])

    def test_a_bad_parameter_is_logged_and_skipped(self):
        with self.guest("pmetrics.interval_ms=1 pmetrics.define=nonsense "
                        "pmetrics.selected=packed") as guest:
            self.assertEqual(
                guest.sh("wait_windows 1; cat $PM/interval_ms $PM/cpu0/packed"
                         ).split(), ["1000", "42.000000"])
            log = guest.sh("dmesg | grep 'pmetrics: '")
            self.assertIn("interval_ms", log)
            self.assertIn("line 1", log)
