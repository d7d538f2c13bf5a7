# SPDX-License-Identifier: GPL-2.0
"""Counting the results in a test's KTAP output."""

import re
from dataclasses import dataclass, field


@dataclass
class Tally:
    passed: int = 0
    skipped: int = 0
    failures: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        skipped = f", {self.skipped} skipped" if self.skipped else ""
        return f"{self.passed} passed, {len(self.failures)} failed{skipped}"


def count(output: str, status: int) -> Tally:
    """Count top-level results; a broken plan or exit is one more failure."""
    tally = Tally()
    results = re.findall(r"^(not )?ok \d+ ?(.*)", output, re.M)
    for failed, name in results:
        if failed:
            tally.failures.append(name)
        elif re.search(r"(^| )# SKIP", name):
            tally.skipped += 1
        else:
            tally.passed += 1

    plans = re.findall(r"^1\.\.(\d+)", output, re.M)
    if not plans:
        tally.failures.append("the test ended without a plan")
    elif plans != [str(len(results))]:
        tally.failures.append(f"planned {' and '.join(plans)} results, "
                              f"gave {len(results)}")
    elif not results:
        tally.failures.append("the test checked nothing")
    elif status and not tally.failures:
        tally.failures.append(f"the test ended with status {status}")
    return tally
