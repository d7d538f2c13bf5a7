# SPDX-License-Identifier: GPL-2.0
# suite: all
# timeout: 3000
# packages: qemu-system-x86
"""The kernel's kunit.py runs every suite, built in beside pmetrics."""

import json
import re
import sys
import unittest

import harness
from release import PACKAGING
from harness import debian, kernels
from harness.cache import BUILD, locked, run


def declared():
    """Return the number of cases of each suite, by its source."""
    texts = [path.read_text()
             for path in harness.ROOT.glob("module/tests/*_kunit.c")]
    return {re.search(r'kunit_suite \w+ = {\s+\.name = "(\w+)"', text)[1]:
            text.count("\tKUNIT_CASE") for text in texts}


class KunitTool(unittest.TestCase):
    def test_it_runs_every_case_of_every_suite(self):
        debian.install(*kernels.BUILD_PACKAGES)
        source, output = BUILD / "kunit/source", BUILD / "kunit/output"
        with locked(output):
            if not source.exists():
                run("cp", "-al", harness.kernel_source(), source)
            run(harness.ROOT / PACKAGING / "graft", source)
            shown = run(sys.executable, "tools/testing/kunit/kunit.py", "run",
                        "--arch=x86_64", f"--build_dir={output}",
                        "--kunitconfig=drivers/perf/pmetrics/module/tests",
                        f"--json={output}/results.json", cwd=source)
            results = json.loads((output / "results.json").read_text())
            log = (output / "test.log").read_text()

        self.assertEqual(
            {suite["name"]: len(suite["test_cases"] + suite["sub_groups"])
             for suite in results["sub_groups"]}, declared())
        self.assertRegex(shown, r"Ran (\d+) tests: passed: \1\n")
        self.assertNotRegex(log, "WARNING:|BUG:")
