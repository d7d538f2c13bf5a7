# SPDX-License-Identifier: GPL-2.0
"""make run and make shell: one guest with pmetrics loaded."""

import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from . import initramfs
from .cache import SELFTESTS, Error, progress
from .guest import Guest


def _guest(machine: str, kernel: str, files: Sequence[Path],
           extras: bool) -> Guest:
    for path in files:
        if not path.is_file():
            raise Error(f"{path} is not a file")
    guest = Guest(machine, kernel, tools=extras,
                  needs=initramfs.EXTRAS if extras else (),
                  files={f"/root/{path.name}": path for path in files})
    progress(f"Booting Linux {guest.kernel.release} in QEMU: "
             f"{guest.machine.summary}")
    return guest


def _caveat(guest: Guest) -> str:
    if guest.machine.simulated:
        return ("The counters are SIMULATED: a test module stands in for the "
                "PMU, and no value is a measurement of hardware.")
    if guest.machine.platform:
        return ("The PMU is MODELLED: the drivers are the kernel's own, but "
                "the counts are made up, and are no measurement of hardware.")
    return "The CPU is emulated: no value is a measurement of hardware."


def run(machine: str, kernel: str, files: Sequence[Path], command: str,
        timeout: float) -> int:
    with _guest(machine, kernel, files, bool(command)) as guest:
        # A command has standard output to itself.
        print(_caveat(guest), file=sys.stderr if command else sys.stdout)
        guest.sh("modprobe pmetrics")
        tour = SELFTESTS / "harness/tour.sh"
        result = guest.run(command or tour.read_text(),
                           timeout, partial(print, end="", flush=True))
        sys.stderr.write(result.stderr)
    return result.status


def shell(machine: str, kernel: str, files: Sequence[Path]) -> int:
    with _guest(machine, kernel, files, True) as guest:
        guest.sh("modprobe pmetrics")
        print(_caveat(guest))
        print("pmetrics is loaded: see /sys/kernel/pmetrics. Leave with exit.")
        guest.shell()
    return 0
