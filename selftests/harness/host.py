# SPDX-License-Identifier: GPL-2.0
"""Programs for host tests to run.

With PMETRICS_HOST_ARCH set, they are built for that big-endian architecture
and run under qemu-user, so that the same tests cover both byte orders.
"""

import os
import shlex
from collections.abc import Iterable
from pathlib import Path

from . import build, debian
from .arch import ARCHES, BIG_ENDIAN, Arch
from .cache import BUILD, ROOT, locked, run


def _arch() -> Arch:
    name = os.environ.get("PMETRICS_HOST_ARCH")
    return BIG_ENDIAN[name] if name else ARCHES["amd64"]


def _runnable(program: Path, arch: Arch) -> Path:
    if arch.name not in BIG_ENDIAN:
        return program
    debian.install(arch.qemu_package)
    wrapper = program.with_suffix(".sh")
    wrapper.write_text(f"#!/bin/sh\nexec {arch.qemu} "
                       f'{shlex.quote(str(program))} "$@"\n')
    wrapper.chmod(0o755)
    return wrapper


def host_reader() -> Path:
    return _runnable(build.reader(_arch()), _arch())


def host_program(name: str, sources: Iterable[str | Path],
                 flags: Iterable[str] = ()) -> Path:
    """Compile a program. Paths are relative to the checkout."""
    arch = _arch()
    if arch.name in BIG_ENDIAN:
        flags = [flag for flag in ("-static", *flags)
                 if "sanitize" not in flag]
    program = BUILD / f"programs-{arch.name}" / name
    with locked(program):
        # Linked aside and renamed, since another test may be running it.
        run(build.compiler(arch), "-o", f"{program}.new", *sources, *flags,
            cwd=ROOT)
        os.replace(f"{program}.new", program)
        return _runnable(program, arch)
