# SPDX-License-Identifier: GPL-2.0
"""Incremental builds of the checkout, made outside it."""

import os
import subprocess
from pathlib import Path, PurePath

from . import debian
from .arch import Arch
from .cache import (BUILD, JOBS, ROOT, SELFTESTS, Error, digest, locked,
                    progress, run)
from .kernels import Kernel


def sources(top: Path = ROOT) -> list[Path]:
    """Return the files under a directory, less what .gitignore names.

    It does not ask git, since a release tarball has no repository.
    """
    lines = [".git", *(ROOT / ".gitignore").read_text().splitlines()]
    patterns = [line.rstrip("/") for line in lines if line]

    def wanted(directory: str, names: list[str]) -> list[str]:
        here = PurePath("/", directory.removeprefix(str(ROOT)))
        return [name for name in names
                if not any(map((here / name).match, patterns))]

    found = []
    for directory, subdirs, files in os.walk(top):
        subdirs[:] = wanted(directory, subdirs)
        found += [Path(directory, name) for name in wanted(directory, files)]
    return sorted(found)


def module_dirs() -> list[Path]:
    """Return pmetrics' directory, then those of the test modules."""
    return [kbuild.parent.relative_to(ROOT) for kbuild in
            (*ROOT.glob("Kbuild"), *sorted(SELFTESTS.glob("*/Kbuild")))]


def kernel_code_dirs() -> list[Path]:
    return [Path("module"), Path("uapi"),
            *(directory for directory in module_dirs() if directory.name)]


def mirror(tree: Path) -> str:
    """Update a copy of the modules' sources, and return their digest.

    Before Linux 6.13, kbuild writes a module's objects beside its sources.
    """
    files = [*ROOT.glob("Kbuild")]
    for top in kernel_code_dirs():
        files += sources(ROOT / top)
    texts = {str(path.relative_to(ROOT)): path.read_bytes() for path in files}

    tree.mkdir(parents=True, exist_ok=True)
    manifest = tree / ".mirrored"
    if manifest.exists():
        for gone in set(manifest.read_text().splitlines()) - set(texts):
            (tree / gone).unlink(missing_ok=True)
    for name, text in texts.items():
        copy = tree / name
        if not copy.exists() or copy.read_bytes() != text:
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(text)
    manifest.write_text("\n".join(texts))
    return digest(*texts, *texts.values())


def kbuild(kernel: Kernel, tree: Path, directory: Path, *args: str) -> str:
    """Run kbuild on one directory of a mirror, and return its warnings."""
    debian.install("make", "libelf1", kernel.arch.compiler_package)
    command = ["make", "-s", JOBS, "-C", str(kernel.headers),
               f"M={tree / directory}",
               f"CROSS_COMPILE={kernel.arch.cross_compile}",
               "CONFIG_DEBUG_INFO=", "CONFIG_DEBUG_INFO_BTF_MODULES=", *args]
    if kernel.name == "debug":
        command.append("CONFIG_PMETRICS_KUNIT_TEST=m")
    if directory.name and (tree / "Module.symvers").exists():
        command.append(f"KBUILD_EXTRA_SYMBOLS={tree}/Module.symvers")
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True,
                          stderr=subprocess.STDOUT, stdin=subprocess.DEVNULL)
    output = done.stdout.replace(f"{tree}/", "")
    if done.returncode:
        raise Error(f"the build for Linux {kernel.release} failed:\n{output}")
    return output


def module_tree(kernel: Kernel, coverage: bool = False) -> Path:
    return BUILD / (kernel.headers.name + ("-gcov" if coverage else ""))


def modules(kernel: Kernel, coverage: bool = False) -> dict[str, bytes]:
    """Return pmetrics.ko and every test module, by file name."""
    tree = module_tree(kernel, coverage)
    with locked(tree):
        state = mirror(tree)
        built = tree / ".built"
        if not built.exists() or built.read_text() != state:
            progress(f"Building the modules for Linux {kernel.release}")
            built.unlink(missing_ok=True)
            for directory in module_dirs():
                gcov = ["GCOV_PROFILE=y"] * (coverage and not directory.name)
                if warnings := kbuild(kernel, tree, directory, *gcov):
                    progress(warnings.rstrip())
            built.write_text(state)
        paths = [(tree / directory / line).with_suffix(".ko")
                 for directory in module_dirs() for line in
                 (tree / directory / "modules.order").read_text().split()]
        return {path.name: path.read_bytes() for path in paths}


def compiler(arch: Arch) -> str:
    debian.install("make", arch.compiler_package, arch.libc_package)
    return f"{arch.cross_compile}gcc"


def reader(arch: Arch) -> Path:
    """Return the reader, linked statically."""
    output = BUILD / f"reader-{arch.name}"
    with locked(output):
        output.mkdir(exist_ok=True)
        run("make", JOBS, "-C", ROOT / "userspace", f"O={output}",
            f"CC={compiler(arch)}", "LDFLAGS=-static")
    return output / "pmetrics"


def musl_reader(tiny: bool = False) -> Path:
    """Return the reader for this host, static and stripped, if it is clean."""
    debian.install("make", "musl-tools")
    output = BUILD / ("reader-tiny" if tiny else "reader-musl")
    with locked(output):
        done = subprocess.run(
            ["make", "-s", "-C", ROOT / "userspace", f"O={output}",
             "CC=musl-gcc", "LDFLAGS=-static -s", *["TINY=1"] * tiny],
            capture_output=True, text=True)
    if done.returncode or done.stderr:
        raise Error(f"the build with musl is not clean:\n{done.stderr}")
    return output / "pmetrics"


def tools(arch: Arch) -> list[Path]:
    """Return a static program for each of selftests/tools/*.c."""
    output = BUILD / f"tools-{arch.name}"
    with locked(output):
        run("make", JOBS, "-C", SELFTESTS, f"O={output}",
            f"CC={compiler(arch)}", "tools")
    return [output / source.stem for source in SELFTESTS.glob("tools/*.c")]
