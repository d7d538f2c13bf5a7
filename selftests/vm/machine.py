# SPDX-License-Identifier: GPL-2.0
"""Guest machines, each described by a file NAME.machine."""

from dataclasses import dataclass

from . import header
from .arch import ARCHES, Arch
from .cache import SELFTESTS, Error


@dataclass(frozen=True)
class Machine:
    name: str
    summary: str
    arch: Arch
    qemu: str
    smp: str
    cmdline: str
    dtb: str
    simulated: bool


def get(name: str) -> Machine:
    files = {path.stem: path
             for path in SELFTESTS.glob("*/machines/*.machine")}
    if name not in files:
        raise Error(f"no machine named {name}; "
                    f"there are: {' '.join(sorted(files))}")
    keys = header.read(files[name])
    return Machine(name, keys.get("summary", name),
                   ARCHES[keys.get("arch", "amd64")], keys.get("qemu", ""),
                   keys.get("smp", "2"), keys.get("cmdline", ""),
                   keys.get("dtb", ""),
                   files[name].is_relative_to(SELFTESTS / "simpmu"))
