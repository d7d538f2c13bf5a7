# SPDX-License-Identifier: GPL-2.0
"""A QEMU with the PMU model of selftests/qemu, and what that is told."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from . import debian
from .cache import (CACHE, JOBS, SELFTESTS, Error, cached, digest, locked, run)

MODEL = SELFTESTS / "qemu"
SIMULATED = SELFTESTS / "simpmu/machines"
PACKAGES = ("gcc", "libc6-dev", "make", "meson", "ninja-build", "pkg-config",
            "libglib2.0-dev", "libpixman-1-dev", "libfdt-dev", "zlib1g-dev")
WRAPPED = ("helper_rdmsr", "helper_wrmsr", "helper_rdpmc", "helper_cpuid",
           "cpu_get_tsc", "icount_prepare_for_run")
CONFIGURE = (
    "--target-list=x86_64-softmmu", "--without-default-features",
    "--without-default-devices", "--with-devices-x86_64=q35",
    "--with-git-submodules=ignore", "--enable-fdt=system",
    "--disable-debug-info", "--disable-install-blobs", "--disable-werror",
    "--extra-ldflags=-Wl," + ",".join(f"--wrap={name}" for name in WRAPPED))
# The firmware is that of Debian's own QEMU.
# Time goes by instructions, so a busy host cannot hold up a guest's CPU.
OPTIONS = ("-M q35,smm=off,sata=off -L /usr/share/qemu -L /usr/share/seabios "
           "-icount shift=0,sleep=off")
ANY = 2**64 - 1


def _configure(top: Path) -> None:
    source, output = top / "source", top / "output"
    debian.unpack_source("qemu", source)
    (source / "configs/devices/x86_64-softmmu/q35.mak").write_text(
        "CONFIG_Q35=y\n")
    (source / "target/i386/pmu").mkdir()
    (source / "target/i386/pmu/meson.build").touch()
    targets = source / "target/i386/meson.build"
    targets.write_text(targets.read_text().replace(
        "subdir('tcg')", "subdir('tcg')\nsubdir('pmu')"))
    output.mkdir()
    run("env", "PATH=/usr/bin:/bin", source / "configure", *CONFIGURE,
        cwd=output)


def binary() -> Path:
    """Return the emulator. Once it is built, a change costs only a link."""
    files = {path.name: path.read_text()
             for path in sorted(MODEL.glob("*.[ch]"))}
    sources = [name for name in files if name.endswith(".c")]
    files["meson.build"] = f"i386_softmmu_ss.add(files({sources}))\n"

    def build(into: Path) -> None:
        debian.install(*PACKAGES)
        top = cached(f"qemu-tree-{digest(*CONFIGURE)}",
                     "Fetching the source of QEMU", _configure)
        with locked(top):
            for name, text in files.items():
                copy = top / "source/target/i386/pmu" / name
                if not copy.exists() or copy.read_text() != text:
                    copy.write_text(text)
            run("ninja", "--quiet", JOBS, "qemu-system-x86_64",
                cwd=top / "output")
            shutil.copy(top / "output/qemu-system-x86_64", into)

    return cached(f"qemu-{digest(*CONFIGURE, *files.values())}",
                  "Building QEMU with our PMU; the first time takes minutes",
                  build) / "qemu-system-x86_64"


@dataclass
class Unit:
    """A PMU of a machine's text, in the terms of selftests/qemu/rate.c."""

    options: dict[str, str]
    kernel_percent: int = 30
    rates: list[tuple[int, ...]] = field(default_factory=list)


def _number(word: str) -> int:
    factor = {"k": 10**3, "M": 10**6, "G": 10**9}.get(word[-1])
    return int(word[:-1], 0) * factor if factor else int(word, 0)


def _ranges(text: str) -> Iterator[tuple[int, int]]:
    for part in text.replace("*", f"0-{ANY}").replace("N", "63").split(","):
        first, _, last = part.partition("-")
        yield _number(first), _number(last or first)


def _cpus(options: dict[str, str]) -> int:
    return sum((2 << last) - (1 << first)
               for first, last in _ranges(options.get("cpus", "0-N")))


def _commands(name: str) -> Iterator[list[str]]:
    for line in (SIMULATED / f"{name}.machine").read_text().splitlines():
        words = line.partition("#")[0].split()
        if words[:1] == ["include"]:
            yield from _commands(words[1])
        elif words:
            yield words


def _add_rate(unit: Unit, box: int, configs: str, rate: str,
              options: dict[str, str]) -> None:
    if "," in rate or "exclude" in options:
        raise Error(f"QEMU's PMU cannot model the rate of {configs}")
    config1, mask = (_number(options.get(key, str(ANY)))
                     for key in ("config1", "mask"))
    unit.rates += [(first, last, mask, config1, box, _cpus(options),
                    _number(rate), _number(options.get("step", "0")))
                   for first, last in _ranges(configs)]


def _units(name: str) -> dict[str, Unit]:
    """Take the counters and rates; the rest is the driver's to know."""
    units: dict[str, Unit] = {}
    for words in _commands(name):
        pmu, box = next(reversed(units), ""), ANY
        if words[0].endswith(":"):
            pmu = words.pop(0)[:-1]
        if units and pmu not in units:
            pmu, _, index = pmu.rpartition("_")
            box = int(index)
        options = dict(word.partition("=")[::2] for word in words[2:])
        if words[0] == "pmu":
            units[words[1]] = Unit(options)
        elif words[0] == "shares":
            units[pmu].kernel_percent = int(words[1])
        elif words[0] == "rate":
            _add_rate(units[pmu], box, words[1], words[2], options)
    return units


def tsc_khz(name: str) -> int:
    return next(rate[6] for rate in _units(name)["msr"].rates[::-1]
                if rate[0] == 0) // 1000


def description(platform: str, name: str) -> Path:
    """Return a file that describes the simulator's machine to the model."""
    lines = [platform]
    for pmu, unit in _units(name).items():
        lines.append(
            f"pmu {pmu} {int('core' in unit.options)} "
            f"{unit.options.get('counters', 0)} {unit.options.get('boxes', 1)}"
            f" {unit.kernel_percent} {_cpus(unit.options)}")
        lines += [f"rate {' '.join(map(str, rate))}" for rate in unit.rates]
    path = CACHE / "descriptions" / digest(*lines)
    with locked(path):
        if not path.exists():
            path.with_suffix(".new").write_text("\n".join(lines) + "\n")
            os.replace(path.with_suffix(".new"), path)
    return path
