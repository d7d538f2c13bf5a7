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
    platform: str
    like: str
    drivers: tuple[str, ...]


def get(name: str) -> Machine:
    files = {path.stem: path
             for path in SELFTESTS.glob("*/machines/*.machine")}
    if name not in files:
        raise Error(f"no machine named {name}; "
                    f"there are: {' '.join(sorted(files))}")
    keys = header.read(files[name])
    # One that runs on QEMU's PMU model is like one of the simulator's.
    if "like" in keys:
        like = header.read(files[keys["like"]])
        keys["qemu"] = f"{like['qemu']} {keys.get('qemu', '')}"
        keys.setdefault("smp", like["smp"])
    return Machine(name, keys.get("summary", name),
                   ARCHES[keys.get("arch", "amd64")], keys.get("qemu", ""),
                   keys.get("smp", "2"), keys.get("cmdline", ""),
                   keys.get("dtb", ""),
                   files[name].is_relative_to(SELFTESTS / "simpmu"),
                   keys.get("platform", ""), keys.get("like", ""),
                   tuple(keys.get("drivers", "").split()))
