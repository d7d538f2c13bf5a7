# SPDX-License-Identifier: GPL-2.0
"""The "# key: value" comments with which tests and machines begin."""

import itertools
import re
from pathlib import Path


def read(path: Path) -> dict[str, str]:
    """Return the keys of the first block of comments; repeats are joined."""
    lines = path.read_text(encoding="utf-8-sig").splitlines()
    header: dict[str, str] = {}
    for line in itertools.takewhile(lambda x: x[:1] in ("#", ""), lines):
        if match := re.fullmatch(r"# ([a-z]+):\s+(.*)", line):
            key, value = match.groups()
            header[key] = f"{header.get(key, '')} {value}".strip()
    return header
