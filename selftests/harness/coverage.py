# SPDX-License-Identifier: GPL-2.0
"""Line coverage of module/, summed over the x86-64 guests of a test run."""

import json
import os
import tarfile
import tempfile
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path

from .cache import BUILD, Error, run

GOAL_PERCENT = 90
# Set to a directory, it reaches the guests that host tests boot as well.
VARIABLE = "PMETRICS_COVERAGE"
# debugfs gives these files no size, so tar cannot read them in place.
GUEST_SCRIPT = """
cd /sys/kernel/debug/gcov
find . -name '*.gcda' | while read -r file; do
    mkdir -p "/tmp/gcov/${file%/*}"
    cat "$file" >"/tmp/gcov/$file"
done
mkdir -p /tmp/gcov
tar -cz -C /tmp/gcov .
"""

# For each file, whether each of its lines was run
Lines = dict[str, dict[int, bool]]


def wanted() -> bool:
    return VARIABLE in os.environ


def save(archive: bytes) -> None:
    """Keep what gcov makes of one guest's GUEST_SCRIPT."""
    with (tarfile.open(fileobj=BytesIO(archive)) as tar,
          tempfile.TemporaryDirectory() as scratch):
        counts = []
        for number, member in enumerate(tar):
            if data := tar.extractfile(member):
                count = Path(scratch, f"{number}.gcda")
                count.write_bytes(data.read())
                count.with_suffix(".gcno").symlink_to(
                    Path("/", member.name).with_suffix(".gcno"))
                counts.append(count)
        if counts:
            with tempfile.NamedTemporaryFile("w", dir=os.environ[VARIABLE],
                                             delete=False) as result:
                result.write(run("gcov", "--json-format", "--stdout", *counts))


def merge(documents: Iterable[str]) -> Lines:
    lines: Lines = {}
    for document in documents:
        for file in json.loads(document)["files"]:
            path = Path(os.path.normpath(file["file"]))
            if not path.is_relative_to(BUILD):
                continue
            name = "/".join(path.relative_to(BUILD).parts[1:])
            if name.startswith("module/") and "/tests/" not in name:
                seen = lines.setdefault(name, {})
                for line in file["lines"]:
                    number = line["line_number"]
                    seen[number] = seen.get(number) or line["count"] > 0
    return lines


def report(directory: Path) -> bool:
    """Print each file's share and missed lines; say if the goal is met."""
    lines = merge(line for path in directory.iterdir()
                  for line in path.read_text().splitlines())
    hit = total = 0
    for name, seen in sorted(lines.items()):
        missed = sorted(number for number in seen if not seen[number])
        hit += len(seen) - len(missed)
        total += len(seen)
        if seen:
            print(f"{100 - 100 * len(missed) / len(seen):5.1f}% {name}",
                  *missed)
    if not total:
        raise Error("no guest loaded pmetrics")
    print(f"module/: {hit} of {total} lines, {100 * hit / total:.1f}% "
          f"(the goal is {GOAL_PERCENT}%)")
    return 100 * hit >= GOAL_PERCENT * total
