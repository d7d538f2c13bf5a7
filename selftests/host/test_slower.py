# SPDX-License-Identifier: GPL-2.0
# kernels: 6.12
"""The manual's "Find out why it got slower", command by command."""

import re
import unittest

import harness

PAGE = harness.ROOT / "Documentation/slower.rst"

# The new build of db takes page faults that the old one did not.
APPLIANCE = {
    "/opt/old/web": "work loop 6 touch 100",
    "/opt/new/web": "work loop 6 touch 100",
    "/opt/old/db": "work loop 6 touch 100",
    "/opt/new/db": "work loop 6 touch 1500",
    "/bin/workload": """for name in web db; do
        sh -c "echo 0 >/sys/fs/cgroup/services/$name/cgroup.procs
               exec $1/$name"
    done"""}


class Slower(unittest.TestCase):
    def test_the_page_leads_to_the_service_and_the_metric(self):
        commands = re.findall(r"(?m)^    # (.*)", PAGE.read_text())
        files = {path: f"#!/bin/sh\n{script}\n"
                 for path, script in APPLIANCE.items()}
        with harness.Guest("arm64-icount", needs=["reader"],
                           files=files) as guest:
            guest.sh("""chmod +x /opt/*/* /bin/workload; pm_load
                mount -t cgroup2 none /sys/fs/cgroup; cd /sys/fs/cgroup
                mkdir -p services/web services/db""")
            output = {command: guest.sh(f"{{ {command}; }} 2>&1")
                      for command in commands}
        for command, text in output.items():
            print(f"$ {command}\n{text}")

        same, changed = (text for command, text in output.items()
                         if command.startswith("pmetrics diff"))
        self.assertEqual(same.splitlines()[-1], "No real change.")
        self.assertRegex(changed.splitlines()[1],
                         r"^/services/db +page-faults .* real$")
        self.assertNotRegex(changed, r"/services/web +(ipc|instr|page).* real")
