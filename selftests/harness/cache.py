# SPDX-License-Identifier: GPL-2.0
"""Where downloads and builds are kept, and how checkouts share them."""

import contextlib
import fcntl
import hashlib
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path


class Error(Exception):
    """A failure whose message tells the user all there is to know."""


def digest(*parts: str | bytes) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


ROOT = Path(__file__).resolve().parents[2]
SELFTESTS = ROOT / "selftests"
CACHE = Path(os.environ.get("PMETRICS_CACHE")
             or Path(os.environ.get("XDG_CACHE_HOME")
                     or Path.home() / ".cache", "pmetrics")).resolve()
BUILD = CACHE / "checkouts" / digest(str(ROOT))
JOBS = f"-j{len(os.sched_getaffinity(0))}"


def progress(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def run(*command: str | Path, cwd: Path | None = None) -> str:
    """Return a command's standard output; show the rest only if it fails."""
    done = subprocess.run(command, cwd=cwd, stdin=subprocess.DEVNULL,
                          capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise Error(f"{shlex.join(map(str, command))} failed:\n"
                    f"{done.stdout}{done.stderr}")
    return done.stdout


@contextlib.contextmanager
def locked(directory: Path) -> Iterator[None]:
    """Keep other threads and processes away from a directory."""
    directory.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{directory}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def cached(name: str, doing: str, fill: Callable[[Path], object]) -> Path:
    """Return a directory of the cache, which fill() makes the first time."""
    directory = CACHE / name
    complete = directory / ".complete"
    if not complete.exists():
        with locked(directory):
            if not complete.exists():
                progress(doing)
                shutil.rmtree(directory, ignore_errors=True)
                directory.mkdir()
                fill(directory)
                complete.touch()
    return directory
