# SPDX-License-Identifier: GPL-2.0
"""Kernels to boot and build against: Debian's, and small ones of our own."""

import lzma
import re
import struct
from dataclasses import dataclass
from pathlib import Path

from . import debian
from .arch import Arch
from .cache import JOBS, SELFTESTS, Error, cached, digest, run

DEFAULT = "6.12"
# What stands between "linux-image-" and the flavour in the metapackage's name
DEBIAN = {"6.1": "", "6.12": "6.12-", "6.12-rt": "6.12-rt-"}
OWN = ("debug", "gcov", "kcsan")
BUILD_PACKAGES = ("make", "gcc", "libc6-dev", "bc", "bison", "flex",
                  "libelf-dev", "perl")


@dataclass(frozen=True)
class Kernel:
    name: str
    arch: Arch
    image: Path
    headers: Path

    @property
    def release(self) -> str:
        header = self.headers / "include/generated/utsrelease.h"
        return header.read_text().split('"')[1]


def kernel_source(version: str = DEFAULT) -> Path:
    """Return Debian's source of Linux 6.1 or 6.12. It is shared: only read."""
    def fill(tree: Path) -> None:
        debian.install("xz-utils")
        debian.unpack("amd64", [f"linux-source-{version}"], tree,
                      f"./usr/src/linux-source-{version}.tar.xz")
        tarball = (tree / f"usr/src/linux-source-{version}.tar.xz")
        run("tar", "xf", tarball, "--strip-components=1", cwd=tree)
        tarball.unlink()

    return cached(f"source-{version}",
                  f"Fetching the source of Linux {version}", fill)


def pmu_events(version: str = DEFAULT) -> Path:
    return kernel_source(version) / "tools/perf/pmu-events"


def _package(kind: str, name: str, arch: Arch) -> str:
    """Exact versions leave the archive, so ask the metapackage."""
    meta = f"linux-{kind}-{DEBIAN[name]}{arch.flavour}"
    return debian.depends(arch.name, meta, f"linux-{kind}")[0]


def _inflate(image: Path) -> None:
    """Turn an xz bzImage into ELF: an emulated CPU would take seconds."""
    data = image.read_bytes()
    if data[0x202:0x206] == b"HdrS":
        offset, = struct.unpack_from("<I", data, 0x248)
        payload = data[(data[0x1f1] + 1) * 512 + offset:]
        if payload.startswith(b"\xfd7zXZ"):
            image.write_bytes(lzma.LZMADecompressor().decompress(payload))


def _debian_kernel(name: str, arch: Arch) -> Kernel:
    def fill(top: Path) -> None:
        headers = _package("headers", name, arch)
        common = debian.depends(arch.name, headers, "linux-headers")
        kbuild = debian.depends(arch.name, headers, "linux-kbuild")
        debian.unpack(arch.name, [headers, *common], top)
        debian.unpack("amd64", kbuild, top)
        debian.unpack(arch.name, [headers.replace("headers", "image")], top,
                      "./boot/vmlinuz-*")
        makefile = top / "usr/src" / headers / "Makefile"
        makefile.write_text(makefile.read_text().replace(" /usr/src/",
                                                         f" {top}/usr/src/"))
        (top / "headers").symlink_to(makefile.parent)
        _inflate(next(top.glob("boot/vmlinuz-*")).rename(top / "image"))

    top = cached(f"debian-{name}-{arch.name}",
                 f"Fetching Debian's Linux {name} for {arch.name}", fill)
    return Kernel(name, arch, top / "image", (top / "headers").resolve())


def debian_file(kernel: Kernel, glob: str) -> Path:
    """Return a module or a device tree from a Debian kernel's package."""
    def fill(top: Path) -> None:
        package = kernel.headers.name.replace("headers", "image")
        debian.unpack(kernel.arch.name, [package], top, f"*/{glob}")

    name = glob.partition(".")[0]
    top = cached(f"{name}-{kernel.headers.name}", f"Fetching {name}", fill)
    return next(top.rglob(glob))


def config_fragment(*names: str) -> str:
    """Return base.config and each NAME.config, less their comments."""
    text = "".join((SELFTESTS / f"harness/configs/{name}.config").read_text()
                   for name in ("base", *names))
    return "".join(re.findall(r"^(?:# )?CONFIG_.*\n", text, re.M))


def configure(source: Path, output: Path, fragment: str, *args: str) -> None:
    """Make tinyconfig plus a fragment, all of whose options must take."""
    debian.install(*BUILD_PACKAGES)
    make = ("make", "-C", str(source), f"O={output}", *args)
    run(*make, "tinyconfig")
    config = output / ".config"
    config.write_text(config.read_text() + fragment)
    run(*make, "olddefconfig")
    wanted = dict(re.findall("^(CONFIG_.*?)=(.*)", fragment, re.M))
    got = dict(re.findall("^(CONFIG_.*?)=(.*)", config.read_text(), re.M))
    # One fragment may turn off what an earlier one turned on.
    if lost := [name for name in wanted if got.get(name) != wanted[name]
                and f"# {name} is not set" not in fragment]:
        raise Error(f"Kconfig dropped {' '.join(lost)}")


def _own_kernel(name: str, arch: Arch) -> Kernel:
    if arch.name != "amd64":
        raise Error(f"the {name} kernel is built for amd64 only")
    fragment = config_fragment("modular", name, "faults")

    def fill(output: Path) -> None:
        configure(kernel_source(), output, fragment)
        run("make", "-C", output, JOBS, "bzImage", "modules")

    top = cached(f"{name}-{digest(fragment)}",
                 f"Building the {name} kernel, once; it takes minutes", fill)
    return Kernel(name, arch, top / "arch/x86/boot/bzImage", top)


def get(name: str, arch: Arch) -> Kernel:
    if name in OWN:
        return _own_kernel(name, arch)
    if name not in DEBIAN:
        raise Error(f"no kernel named {name}; "
                    f"there are: {' '.join((*DEBIAN, *OWN))}")
    return _debian_kernel(name, arch)
