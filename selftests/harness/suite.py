# SPDX-License-Identifier: GPL-2.0
"""Finding the tests, and running them two at a time."""

import contextlib
import fnmatch
import json
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from . import build, debian, header, kernels, ktap
from . import machine as machines
from .arch import ARCHES
from .cache import BUILD, ROOT, SELFTESTS, Error
from .guest import Guest, hit_qemu_fault

PARALLEL_JOBS = 2
DEFAULT_TIMEOUT_S = 300
PASSED_TO_GUESTS = ("SEED", "SOAK_SECONDS")


@dataclass(frozen=True)
class Boot:
    """What a guest test needs. Tests that agree on it share a guest."""

    machine: str
    kernel: str
    needs: tuple[str, ...]
    cmdline: str
    smp: str

    def guest(self) -> Guest:
        return Guest(self.machine, self.kernel, needs=self.needs,
                     cmdline=self.cmdline, smp=self.smp)


@dataclass(frozen=True)
class Test:
    path: Path
    boot: Boot | None = None
    cases: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.path.stem.removeprefix("test_")

    @property
    def label(self) -> str:
        where = (f"{self.boot.machine}, {self.boot.kernel}" if self.boot
                 else "host")
        return f"{self.name} ({where})"

    @property
    def timeout(self) -> float:
        return (float(header.read(self.path).get("timeout", DEFAULT_TIMEOUT_S))
                + float(os.environ.get("SOAK_SECONDS", 0)))


def _boots(keys: dict[str, str], everything: bool, machine: str,
           kernel: str) -> list[Boot]:
    declared = keys.get("machines", "nopmu").split()
    names = keys.get("kernels", kernels.DEFAULT).split()
    if everything and {"6.1", "6.12"} <= set(names):
        names.append("6.12-rt")
    for name in keys.get("also", "").split() if everything else ():
        is_kernel = name in kernels.DEBIAN or name in kernels.OWN
        (names if is_kernel else declared).append(name)
    return [Boot(each, name, tuple(sorted(keys.get("needs", "").split())),
                 keys.get("cmdline", ""), keys.get("smp", ""))
            for each in machine.split() or declared if each != "board"
            for name in kernel.split() or dict.fromkeys(names)]


def find(patterns: Sequence[str], everything: bool = False, machine: str = "",
         kernel: str = "") -> list[Test]:
    """Return the tests that NAME or NAME:CASE globs pick, or else all."""
    wanted = [pattern.partition(":")[::2] for pattern in patterns]
    unused = {name for name, _ in wanted}
    tests = []
    for path in sorted((*SELFTESTS.glob("guest/*.sh"),
                        *SELFTESTS.glob("host/test_*.py"))):
        keys = header.read(path)
        picks = [(name, case) for name, case in wanted
                 if fnmatch.fnmatch(Test(path).name, name)]
        unused -= {name for name, _ in picks}
        if not picks and (wanted or keys.get("suite") and not everything):
            continue
        if path.suffix == ".py":
            tests.append(Test(path, None, tuple(case for _, case in picks)))
        else:
            tests += [Test(path, boot)
                      for boot in _boots(keys, everything, machine, kernel)]
    if unused:
        raise Error(f"no test named {' '.join(sorted(unused))}")
    return tests


def for_coverage(tests: Sequence[Test]) -> list[Test]:
    """Drop the guests in which the gcov kernel cannot stand in for Debian's.

    It is for x86-64 alone, and lacks the drivers that the model runs.
    """
    def can_stand_in(boot: Boot) -> bool:
        machine = machines.get(boot.machine)
        return (boot.kernel in (kernels.DEFAULT, "debug")
                and machine.arch.name == "amd64" and not machine.platform)

    return [test for test in tests if not test.boot or can_stand_in(test.boot)]


class Runner:
    def __init__(self, verbose: bool) -> None:
        self.verbose = verbose
        self.total = ktap.Tally()
        self.seconds: dict[str, float] = {}
        self._retried: set[Test] = set()
        self._lock = threading.Lock()  # covers the above, and stdout
        self._hosts: set[int] = set()  # process groups of running host tests

    def _report(self, test: Test, start: float, output: str, status: int,
                fault: str = "") -> None:
        tally = ktap.count(output, status)
        if fault:
            tally.failures.append(fault.strip().splitlines()[-1])
        lines = f"{output}{fault}".splitlines()
        if not self.verbose and not tally.failures:
            lines = [line for line in lines
                     if line.startswith("#") or "# SKIP" in line]
        with self._lock:
            seconds = self.seconds[test.label] = time.monotonic() - start
            self.total.passed += tally.passed
            self.total.skipped += tally.skipped
            self.total.failures += [f"{test.label}: {failure}"
                                    for failure in tally.failures]
            print(f"{'FAIL' if tally.failures else 'PASS'} {test.label}: "
                  f"{tally.passed} ok in {seconds:.0f} s",
                  *lines, sep="\n    ", flush=True)

    def _retry(self, test: Test, output: str) -> bool:
        """A test gets one more run if QEMU killed its guest, and only then."""
        with self._lock:
            if test in self._retried or not hit_qemu_fault(output):
                return False
            self._retried.add(test)
            print(f"AGAIN {test.label}: QEMU ran a stale int3", flush=True)
        return True

    def _run_on_host(self, test: Test) -> None:
        start, fault = time.monotonic(), ""
        with tempfile.TemporaryFile("w+", errors="replace") as log:
            child = subprocess.Popen(
                [sys.executable, "-um", "harness.unittest_ktap", test.path,
                 *test.cases], cwd=ROOT, stdin=subprocess.DEVNULL, stdout=log,
                stderr=log, process_group=0)
            self._hosts.add(child.pid)
            try:
                child.wait(test.timeout)
            except subprocess.TimeoutExpired:
                fault = "\nthe test timed out"
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            self._hosts.remove(child.pid)
            log.seek(0)
            output, status = log.read(), child.wait()
        if self._retry(test, output):
            self._run_on_host(test)
        else:
            self._report(test, start, output, status, fault)

    def _run_in_guests(self, boot: Boot, tests: list[Test]) -> None:
        """Run tests in one guest, and boot another if one of them kills it."""
        variables = "".join(f"{name}={shlex.quote(os.environ[name])} "
                            for name in PASSED_TO_GUESTS if name in os.environ)
        while tests:
            start = time.monotonic()
            output: list[str] = []
            try:
                with boot.guest() as guest:
                    while tests:
                        result = guest.run(
                            f"{variables}sh /selftests/guest/"
                            f"{tests[0].path.name} 2>&1",
                            tests[0].timeout, output.append)
                        guest.sh("guest_reset || exit")
                        guest.check_kernel()
                        self._report(tests.pop(0), start, result.stdout,
                                     result.status)
                        start, output = time.monotonic(), []
                        if tests:
                            guest.setup()
            except Error as error:
                if not tests:
                    raise
                if self._retry(tests[0], str(error)):
                    continue
                results = [line + "\n" for line in "".join(output).split("\n")
                           if line.startswith(("ok ", "not ok ", "1.."))]
                self._report(tests.pop(0), start, "".join(results), 0,
                             str(error))

    def run_job(self, job: list[Test]) -> None:
        if job[0].boot:
            self._run_in_guests(job[0].boot, job)
        else:
            self._run_on_host(job[0])

    def _prepare(self, tests: Sequence[Test]) -> None:
        """Fetch and build first, so that no test's timeout pays for it."""
        for test in tests:
            keys = header.read(test.path)
            debian.install(*keys.get("packages", "").split())
            if not test.boot:
                for name in keys.get("kernels", "").split():
                    build.modules(kernels.get(name, ARCHES["amd64"]))
        for boot in {test.boot for test in tests if test.boot}:
            boot.guest()

    def run(self, tests: Sequence[Test]) -> bool:
        self._prepare(tests)
        record = BUILD / "seconds.json"
        if record.exists():
            self.seconds = json.loads(record.read_text())

        def length(job: list[Test]) -> float:
            return sum(self.seconds.get(test.label, test.timeout / 10)
                       for test in job)

        groups: dict[Boot | Test, list[Test]] = {}
        for test in tests:
            groups.setdefault(test.boot or test, []).append(test)
        try:
            list(ThreadPoolExecutor(PARALLEL_JOBS).map(
                self.run_job, sorted(groups.values(), key=length)[::-1]))
        finally:
            for group in list(self._hosts):
                os.killpg(group, signal.SIGKILL)

        BUILD.mkdir(parents=True, exist_ok=True)
        update = record.with_suffix(f".{os.getpid()}")
        update.write_text(json.dumps(self.seconds))
        update.replace(record)
        for failure in self.total.failures:
            print(f"FAILED {failure}")
        print(self.total)
        return not self.total.failures
