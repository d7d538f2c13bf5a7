# SPDX-License-Identifier: GPL-2.0
"""Run one file of unittest cases, and print KTAP."""

import importlib
import sys
import unittest
from pathlib import Path


class KtapResult(unittest.TestResult):
    """Reports each case as it ends, and fixtures that fail between cases."""

    def __init__(self) -> None:
        super().__init__()
        self.number = 0

    def _line(self, verdict: str, test: unittest.TestCase,
              note: str = "") -> None:
        self.number += 1
        name = " ".join(test.id().split(".", 1)[-1].split())
        print(f"{verdict} {self.number} {name}{note}", flush=True)

    def addSuccess(self, test: unittest.TestCase) -> None:
        self._line("ok", test)

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        self._line("ok", test, f" # SKIP {reason}")

    def report_failures(self) -> None:
        unexpected = [(test, "marked as an expected failure")
                      for test in self.unexpectedSuccesses]
        for test, trace in (*self.errors, *self.failures,
                            *self.expectedFailures, *unexpected):
            for line in trace.splitlines():
                print(f"# {line}")
            self._line("not ok", test)
        self.errors, self.failures = [], []
        self.expectedFailures, self.unexpectedSuccesses = [], []

    def stopTest(self, test: unittest.TestCase) -> None:
        self.report_failures()


def main(path: Path, patterns: list[str]) -> None:
    sys.path.insert(0, str(path.parent))
    loader = unittest.TestLoader()
    loader.testNamePatterns = [f"*{part}*" for part in patterns] or None
    result = KtapResult()
    print("KTAP version 1", flush=True)
    loader.loadTestsFromModule(importlib.import_module(path.stem)).run(result)
    result.report_failures()
    print(f"1..{result.number}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
