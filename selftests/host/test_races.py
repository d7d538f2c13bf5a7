# SPDX-License-Identifier: GPL-2.0
# suite: all
# kernels: kcsan
# timeout: 1800
"""The torture test under KCSAN."""

import collections
import os
import re
import unittest

import harness
from harness import ktap

SEED = os.environ.get("SEED", "1")
SECONDS = int(os.environ.get("SOAK_SECONDS", "60"))
KCSAN = "/sys/kernel/debug/kcsan"
# The kernel's own races must not end the run, nor push ours out of the log.
CMDLINE = "panic_on_warn=0 log_buf_len=32M kmemleak=on"
REPORT = re.compile(r"^BUG: KCSAN: .*?^={20,}$", re.M | re.S)


class Races(unittest.TestCase):
    def test_no_race_has_pmetrics_in_either_stack(self):
        with harness.Guest("plain", "kcsan", cmdline=CMDLINE) as guest:
            guest.sh(f"echo on >{KCSAN}")
            torture = guest.run(f"SEED={SEED} SOAK_SECONDS={SECONDS} "
                                "sh $SELFTESTS/guest/torture.sh 2>&1",
                                SECONDS + 900)
            counters = guest.sh(f"echo off >{KCSAN}; cat {KCSAN}")
            log = guest.sh("dmesg -c -s 33554432", 600)

        self.assertIn("Linux version", log, "the log has lost its start")
        log = re.sub(r"(?m)^\[ *[\d.]+\] ", "", log)
        ours, theirs = {}, collections.Counter()
        for report in REPORT.findall(log):
            title = report.partition("\n")[0]
            if "[pmetrics]" in report:
                ours.setdefault(title, report)
            else:
                theirs[title] += 1
        watched = int(re.search(r"setup_watchpoints: (\d+)", counters)[1])
        print(f"# KCSAN watched {watched} accesses, and found {len(ours)} "
              f"races in pmetrics and {len(theirs)} elsewhere")
        print(*re.findall(r"(?m)^# .*", torture.stdout), *theirs, sep="\n")

        self.assertGreater(watched, 0)
        if ours:
            self.fail("\n".join(ours.values()))
        self.assertNotRegex(REPORT.sub("", log), "(?m)^(WARNING:|BUG:)")
        self.assertEqual(ktap.count(torture.stdout, torture.status).failures,
                         [])
