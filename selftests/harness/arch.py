# SPDX-License-Identifier: GPL-2.0
"""What differs between guest architectures, by Debian's names for them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Arch:
    name: str
    flavour: str
    cross_compile: str
    compiler_package: str
    libc_package: str
    qemu_package: str
    qemu: str
    cmdline: str = ""


ARCHES = {arch.name: arch for arch in (
    # On a busy host, the kernel's checks and calibration of timers misfire.
    Arch("amd64", "amd64", "", "gcc", "libc6-dev",
         "qemu-system-x86", "qemu-system-x86_64",
         "console=ttyS0 no_timer_check tsc=reliable lpj=10000000"),
    Arch("arm64", "arm64", "aarch64-linux-gnu-", "gcc-aarch64-linux-gnu",
         "libc6-dev-arm64-cross", "qemu-system-arm",
         "qemu-system-aarch64 -M virt,gic-version=3", "console=ttyAMA0"),
    Arch("armhf", "armmp", "arm-linux-gnueabihf-", "gcc-arm-linux-gnueabihf",
         "libc6-dev-armhf-cross", "qemu-system-arm",
         "qemu-system-arm", "console=ttyAMA0"),
)}

# These run programs under qemu-user, and have no guests.
BIG_ENDIAN = {arch.name: arch for arch in (
    Arch("s390x", "", "s390x-linux-gnu-", "gcc-s390x-linux-gnu",
         "libc6-dev-s390x-cross", "qemu-user", "qemu-s390x"),
    Arch("powerpc", "", "powerpc-linux-gnu-", "gcc-powerpc-linux-gnu",
         "libc6-dev-powerpc-cross", "qemu-user", "qemu-ppc"),
)}
