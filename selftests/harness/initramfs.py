# SPDX-License-Identifier: GPL-2.0
"""The files of a guest, and the cpio archive that carries them."""

import re
import stat
from collections.abc import Collection, Mapping
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from . import build, debian
from .arch import Arch
from .cache import SELFTESTS, Error, cached, run

Files = dict[str, Path | bytes | str]
EXTRAS = ("perf", "reader")


def _tree(top: Path, at: str) -> Files:
    return {f"{at}/{path.relative_to(top)}": path
            for path in build.sources(top)}


def _busybox(arch: Arch) -> Path:
    top = cached(f"busybox-{arch.name}", f"Fetching busybox for {arch.name}",
                 lambda top: debian.unpack(arch.name, ["busybox-static"], top))
    return top / "bin/busybox"


def _perf(arch: Arch) -> Files:
    """Return Debian's perf with the libraries that it links to."""
    def fill(top: Path) -> None:
        debs, root = top / "debs", top / "root"
        for directory in (debs, root / "bin", root / "lib"):
            directory.mkdir(parents=True)
        debian.install("binutils")
        debian.unpack(arch.name,
                      debian.with_libraries(arch.name, "linux-perf"), debs)
        libraries = {path.name: path for path in debs.rglob("*.so*")
                     if path.resolve().is_relative_to(debs)}
        programs = [(debs / "usr/bin/perf").rename(root / "bin/perf")]
        for program in programs:
            for name in re.findall(r"NEEDED.*\[(.*)\]",
                                   run("readelf", "-d", program)):
                copy = root / "lib" / name
                if copy not in programs:
                    copy.write_bytes(libraries[name].read_bytes())
                    programs.append(copy)
        run("rm", "-r", debs)

    top = cached(f"perf-{arch.name}", f"Fetching perf for {arch.name}", fill)
    files: Files = {f"/{path.parent.name}/{path.name}": path
                    for path in top.glob("root/*/*")}
    if arch.name == "amd64":
        loader = "ld-linux-x86-64.so.2"
        files[f"/lib64/{loader}"] = files[f"/lib/{loader}"]
    return files


def base(arch: Arch, needs: Collection[str], tools: bool) -> Files:
    """Return busybox, init, the selftests and the extras asked for."""
    if unknown := set(needs) - set(EXTRAS):
        raise Error(f"cannot provide {' '.join(unknown)}; "
                    f"there are: {' '.join(EXTRAS)}")
    files: Files = {
        "/init": SELFTESTS / "harness/init",
        "/bin/busybox": _busybox(arch),
        "/etc/passwd": "root:x:0:0::/root:/bin/sh\n"
                       "user:x:1000:1000::/tmp:/bin/sh\n"
                       "nobody:x:65534:65534::/tmp:/bin/sh\n",
        "/etc/group": "root:x:0:\nuser:x:1000:\nnogroup:x:65534:\n",
        **_tree(SELFTESTS / "guest", "/selftests/guest"),
        **_tree(SELFTESTS / "simpmu/machines", "/lib/firmware/simpmu"),
    }
    for script in (*SELFTESTS.glob("*.sh"), *SELFTESTS.glob("simpmu/*.sh")):
        files[f"/selftests/{script.relative_to(SELFTESTS)}"] = script
    if tools:
        files |= {f"/bin/{tool.name}": tool for tool in build.tools(arch)}
    if "reader" in needs:
        files["/bin/pmetrics"] = build.reader(arch)
    if "perf" in needs:
        files |= _perf(arch)
    return files


def write(archive: BinaryIO, files: Mapping[str, Path | bytes | str]) -> None:
    """Write files, all executable, and their directories in newc format."""
    def entry(name: str, mode: int, data: bytes = b"") -> None:
        path = name.encode() + b"\0"
        fields = (0, mode, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(path), 0)
        for part in (b"070701" + b"%08x" * 13 % fields + path, data):
            archive.write(part + bytes(-len(part) % 4))

    for directory in sorted({parent for name in files
                             for parent in PurePosixPath(name).parents}):
        entry(str(directory), stat.S_IFDIR | 0o755)
    for name, content in files.items():
        if isinstance(content, Path):
            content = content.read_bytes()
        elif isinstance(content, str):
            content = content.encode()
        entry(name, stat.S_IFREG | 0o755, content)
    entry("TRAILER!!!", 0)
    archive.flush()
