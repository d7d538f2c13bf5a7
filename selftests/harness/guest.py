# SPDX-License-Identifier: GPL-2.0
"""A QEMU guest that runs shell scripts, sent over its serial console."""

import base64
import contextlib
import lzma
import os
import re
import secrets
import select
import shlex
import socket
import subprocess
import sys
import tempfile
import time
import tty
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from . import build, coverage, debian, initramfs, kernels, pmu_model
from . import machine as machines
from .cache import Error

CMDLINE = ("panic=-1 oops=panic panic_on_warn=1 mitigations=off nokaslr "
           "cryptomgr.notests printk.time=1 pty.legacy_count=0")
# The log stays off the console, where it would cut into a script's output,
# until a panic replays it.
SILENT = "loglevel=1 panic_print=32"
# QEMU 7.2 can leave garbage in the flags after one, and the guest then traps.
NO_CMPXCHG16B = ["-global", "x86_64-cpu.cx16=off"]


class GuestError(Error):
    """The guest died, hung or warned."""


@dataclass(frozen=True)
class Result:
    status: int
    stdout: str
    stderr: str


def _text(data: bytes | bytearray) -> str:
    return data.decode(errors="surrogateescape")


def _accelerator(kernel: kernels.Kernel) -> str:
    """Choose between a host thread for each CPU and one for all.

    With one each, QEMU 7.2 may go on running the int3 with which x86 patches
    its text, and the kernel oopses. The debug and kcsan kernels have no jump
    labels, so they seldom patch, and they are there to find races.
    """
    if kernel.arch.name == "amd64" and kernel.name not in ("debug", "kcsan"):
        return "tcg,thread=single"
    return "tcg"


def _tsc_option() -> str:
    """Give an x86 guest the rate of its TSC, which is the host's.

    A stall while the guest calibrates it would make its clock run wild.
    """
    cpuinfo = Path("/proc/cpuinfo").read_text()
    bogomips = re.findall(r"^bogomips\s*: (\S+)", cpuinfo, re.M)[0]
    return f"tsc_early_khz={round(float(bogomips) / 2 * 1000)}"


def hit_qemu_fault(console: str) -> bool:
    """Say if a guest died of the fault that _accelerator() describes."""
    return bool(re.search(r"\] (Oops: )?int3: ", console))


def _last_words(console: bytearray) -> str:
    """Return the end of the console, without the boot log's replay."""
    text = console.decode(errors="replace").replace("\r", "")
    text = re.sub(r"^\[ +0\.0+\] Linux version.*Run /init as init process\n",
                  "", text, flags=re.M | re.S)
    return "\n".join(text.splitlines()[-300:])


class Guest:
    """Boots on entering a with block; on leaving it, fails if it warned.

    The simulator is loaded on a machine that has one; pmetrics is not.
    Documentation/testing.rst describes the arguments.
    """

    boot_timeout_s = 300

    def __init__(self, machine: str = "nopmu",
                 kernel: str | kernels.Kernel = kernels.DEFAULT, *,
                 needs: Collection[str] = (), cmdline: str = "",
                 smp: str = "", qemu: str = "",
                 files: Mapping[str, Path | bytes | str] | None = None,
                 forward: int = 0, expect_panic: bool = False,
                 modules: Mapping[str, bytes] | None = None,
                 tools: bool = True) -> None:
        self.machine = machines.get(machine)
        arch = self.machine.arch
        debian.install(arch.qemu_package)
        self._coverage = (coverage.wanted() and arch.name == "amd64"
                          and modules is None and not forward)
        if self._coverage and kernel != "debug":
            kernel = "gcov"
        self.kernel = (kernels.get(kernel, arch) if isinstance(kernel, str)
                       else kernel)
        self.port = 0
        self._token = secrets.token_hex(8)
        self._unread = bytearray()
        self._alive = False
        self._cleanup = contextlib.ExitStack()
        self._setup = ["sim_load"] if self.machine.simulated else []

        self._files = initramfs.base(arch, needs, tools)
        self._add_modules(build.modules(self.kernel, self._coverage)
                          if modules is None else modules)
        self._files["/etc/guest.env"] = (
            f"export MACHINE={machine} KERNEL={self.kernel.name} "
            f"SELFTESTS=/selftests GUEST_TOKEN={self._token}\n")
        self._files |= files or {}

        log = "quiet" if expect_panic else SILENT
        emulator = arch.qemu.split()
        if self.machine.platform:
            emulator = [str(pmu_model.binary()), *pmu_model.OPTIONS.split()]
            description = pmu_model.description(self.machine.platform,
                                                self.machine.like)
            qemu += f" -device pmu-model,description={description}"
            cmdline = (f"tsc_early_khz={pmu_model.tsc_khz(self.machine.like)} "
                       f"{cmdline}")
        elif (arch.name == "amd64"
              and "-icount" not in self.machine.qemu + qemu):
            cmdline = f"{_tsc_option()} {cmdline}"
        if arch.name == "amd64":
            emulator += NO_CMPXCHG16B
        self._command = [
            *emulator, "-accel", _accelerator(self.kernel),
            "-m", "1024", "-nodefaults", "-no-user-config", "-no-reboot",
            "-display", "none", "-serial", "stdio",
            "-smp", smp or self.machine.smp,
            "-kernel", str(self.kernel.image), "-append",
            f"{arch.cmdline} {CMDLINE} {log} {self.machine.cmdline} {cmdline}",
            *shlex.split(self.machine.qemu), *shlex.split(qemu)]
        if self.machine.dtb:
            dtb = kernels.debian_file(self.kernel, self.machine.dtb)
            self._command += ["-dtb", str(dtb)]
        if self.kernel.name in kernels.DEBIAN:
            for driver in self.machine.drivers:
                self._add_driver(driver)
        if forward:
            self._add_network(forward)

    def _add_modules(self, modules: Mapping[str, bytes]) -> None:
        directory = f"/lib/modules/{self.kernel.release}"
        self._files |= {f"{directory}/{name}": content
                        for name, content in modules.items()}
        self._files[f"{directory}/modules.dep"] = "".join(
            f"{name}:\n" for name in modules)

    def _add_driver(self, name: str) -> None:
        driver = kernels.debian_file(self.kernel, f"{name}.ko*")
        self._files[f"/lib/{name}.ko"] = (
            lzma.decompress(driver.read_bytes()) if driver.suffix == ".xz"
            else driver)
        self._setup.append(f"insmod /lib/{name}.ko")

    def _add_network(self, guest_port: int) -> None:
        self._add_driver("e1000")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self._command += [
            "-device", "e1000,netdev=net,romfile=", "-netdev",
            "user,id=net,restrict=on,"
            f"hostfwd=tcp:127.0.0.1:{self.port}-:{guest_port}"]
        self._setup += ["ip link set lo up",
                        "ip addr add 10.0.2.15/24 dev eth0",
                        "ip link set eth0 up"]

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as cleanup:
            archive = cleanup.enter_context(open(os.memfd_create("initramfs"),
                                                 "wb"))
            initramfs.write(archive, self._files)
            self._qemu_log = cleanup.enter_context(tempfile.TemporaryFile())
            self._console, far_end = socket.socketpair()
            cleanup.enter_context(self._console)
            with far_end:
                # setpriv ends QEMU even if the harness is killed outright.
                qemu = cleanup.enter_context(subprocess.Popen(
                    ["setpriv", "--pdeathsig", "KILL", *self._command,
                     "-initrd", f"/dev/fd/{archive.fileno()}"],
                    stdin=far_end.fileno(), stdout=far_end.fileno(),
                    stderr=self._qemu_log, pass_fds=[archive.fileno()]))
            cleanup.callback(qemu.kill)
            self._alive = True
            self._read_frame(self.boot_timeout_s)
            self.setup()
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        with self._cleanup:
            if self._alive and kind is None:
                self.check_kernel()
                if self._coverage:
                    archive = self.sh(coverage.GUEST_SCRIPT)
                    coverage.save(archive.encode(errors="surrogateescape"))

    def _receive(self, deadline: float) -> bool:
        """Wait for more of the console; return False at its end."""
        left = max(deadline - time.monotonic(), 0)
        if not left or not select.select([self._console], [], [], left)[0]:
            self._alive = False
            raise GuestError(f"{_last_words(self._unread)}\n"
                             "the guest timed out")
        try:
            data = self._console.recv(1 << 16)
        except ConnectionResetError:
            data = b""
        self._unread += data
        self._alive = bool(data)
        return self._alive

    def _read_frame(self, timeout: float,
                    echo: Callable[[str], object] | None = None) -> str:
        """Return what the guest prints before its next token."""
        deadline = time.monotonic() + timeout
        token = f"\n{self._token}\n".encode()
        searched = echoed = 0
        while (end := self._unread.find(token, searched)) < 0:
            searched = max(len(self._unread) - len(token), 0)
            # Echo whole lines, but not a last one that may begin the token.
            lines = self._unread.rfind(b"\n", echoed) + 1
            if echo and lines:
                if token.startswith(self._unread[lines - 1:]):
                    lines -= 1
                echo(_text(self._unread[echoed:lines]))
                echoed = lines
            if not self._receive(deadline):
                self._qemu_log.seek(0)
                complaints = [line for line in self._qemu_log
                              if b"TCG doesn't support" not in line]
                raise GuestError(f"{_last_words(self._unread)}\n"
                                 f"{_text(b''.join(complaints))}"
                                 "the guest ended without its token")
        frame = self._unread[:end]
        del self._unread[:end + len(token)]
        if echo:
            echo(_text(frame[echoed:]))
        return _text(frame)

    def _send(self, script: str) -> None:
        if not self._alive:
            raise GuestError("the guest is not running")
        data = script.encode(errors="surrogateescape")
        self._console.sendall(base64.encodebytes(data) + b".\n")

    def run(self, script: str, timeout: float = 120,
            echo: Callable[[str], object] | None = None) -> Result:
        """Run a script, with lib.sh's functions at hand."""
        self._send(script)
        stdout = self._read_frame(timeout, echo)
        status, _, stderr = self._read_frame(60).partition("\n")
        return Result(int(status), stdout, stderr)

    def sh(self, script: str, timeout: float = 120) -> str:
        """Return the output of a script that must succeed under set -e."""
        result = self.run(f"set -e\n{script}", timeout)
        if result.status:
            raise GuestError(f"{script}\nended with status {result.status}:\n"
                             f"{result.stdout}{result.stderr}")
        return result.stdout

    def crash(self, script: str, timeout: float = 120) -> str:
        """Run a script that ends the guest, and return the console."""
        self._send(script)
        deadline = time.monotonic() + timeout
        while self._receive(deadline):
            pass
        return _text(self._unread).replace("\r", "")

    def setup(self) -> None:
        """Load the simulator and the network, where the guest has them."""
        if self._setup:
            self.sh(" && ".join(self._setup) + " || exit")

    def check_kernel(self) -> None:
        if complaints := self.run("guest_complaints").stdout:
            raise GuestError(complaints)

    def shell(self) -> None:
        """Connect our terminal to a shell in the guest, until it exits."""
        columns, rows = os.get_terminal_size() if os.isatty(1) else (80, 24)
        self._send(f"exec <&1 2>&1; stty sane rows {rows} cols {columns}\n"
                   f"TERM={shlex.quote(os.environ.get('TERM', 'vt100'))} "
                   "ENV=/selftests/lib.sh setsid cttyhack sh -i; reboot -f")
        with contextlib.ExitStack() as restore:
            if os.isatty(0):
                saved = subprocess.check_output(["stty", "-g"]).strip()
                restore.callback(subprocess.call, ["stty", saved])
                tty.setraw(0)
            inputs = [0, self._console.fileno()]
            while self._alive:
                if 0 in select.select(inputs, [], [])[0]:
                    keys = os.read(0, 4096)
                    if not keys:
                        inputs.remove(0)
                    self._console.sendall(keys or b"exit\n")
                elif self._receive(time.monotonic() + 1):
                    sys.stdout.buffer.write(self._unread)
                    sys.stdout.flush()
                    self._unread.clear()
