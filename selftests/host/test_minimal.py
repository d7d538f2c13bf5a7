# SPDX-License-Identifier: GPL-2.0
# timeout: 900
"""PMETRICS_MINIMAL=1 has no optional feature, and is still a gauge."""

import unittest
from pathlib import Path

import harness
from harness import build, ktap, suite
from harness.cache import BUILD, locked, run
from release import kernel

GUEST_TESTS = ("upc", "selected", "settings", "define")


class Minimal(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        tree = BUILD / "minimal"
        with locked(tree):
            build.mirror(tree)
            cls.warnings = build.kbuild(kernel("6.12"), tree, Path(),
                                        "PMETRICS_MINIMAL=1")
        cls.module = tree / "pmetrics.ko"

    def guest(self, machine, **options):
        return harness.Guest(machine, **options, modules=build.modules(
            kernel("6.12")) | {"pmetrics.ko": self.module.read_bytes()})

    def test_it_builds_cleanly_and_needs_nothing_of_the_features(self):
        self.assertEqual(self.warnings, "")
        self.assertNotRegex(
            run("nm", self.module),
            "debugfs_|trace_event_|panic_notifier|uevent_env|pmetrics_hold|"
            "tracepoint_probe|misc_register")

    def test_what_is_left_out_is_absent_or_refused(self):
        with self.guest("zen", needs=["reader"]) as guest:
            files = guest.sh("pm_load; ls $PM").split()
            self.assertIn("snapshot", files)
            self.assertFalse({"alarms", "history", "frozen"} & set(files))
            self.assertIn("without alarms", guest.sh(
                "echo 'alarm a = 1' >$PM/define || cat $PM/last_error"))
            self.assertIn("upc", guest.sh("pmetrics"))
            self.assertIn("built without scopes of tasks", guest.sh(
                "pm_write define 'scope s = pid 1'; "
                "cat $PM/scopes/s/scope-status"))
            self.assertIn("CONFIG_PMETRICS_STAT",
                          guest.run("pmetrics stat true").stderr)

    def test_the_guest_tests_that_apply_pass(self):
        for test in suite.find(GUEST_TESTS, kernel="6.12"):
            boot = test.boot
            with self.subTest(test.name), self.guest(
                    boot.machine, needs=boot.needs, smp=boot.smp) as guest:
                result = guest.run(f"$SELFTESTS/guest/{test.path.name}")
                tally = ktap.count(result.stdout, result.status)
                self.assertEqual(tally.failures, [], result.stdout)
                self.assertGreater(tally.passed, 0)
