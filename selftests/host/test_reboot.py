# SPDX-License-Identifier: GPL-2.0
"""The module has let go of the PMUs by the time that devices shut down."""

import unittest

import harness


class Reboot(unittest.TestCase):
    def test_no_event_is_open_at_shutdown(self):
        with harness.Guest("icelake", expect_panic=True) as guest:
            held = guest.sh("pm_load interval_ms=10 selected=default,ilp,sched"
                            "; wait_windows 2; sim_sum open")
            self.assertGreater(int(held), 0)
            console = guest.crash("echo 7 >/proc/sys/kernel/printk; reboot -f")
        self.assertIn("simpmu: 0 events are open at shutdown", console)
        self.assertIn("reboot: Restarting system", console)
