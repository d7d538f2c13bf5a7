# SPDX-License-Identifier: GPL-2.0
"""From perf's regular expressions for CPUs and SoCs to models and globs."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import Iterable

from . import Fatal, LeftOut
from .tree import Tree, arch_of

MIDR_VERSION = 0x00f0000f  # variant and revision
HEX_DIGITS = "0123456789ABCDEF"


def _midr(text: str) -> str | None:
    if not re.fullmatch("0x[0-9a-f]+", text, re.I):
        return None
    return f"{int(text, 16) & ~MIDR_VERSION:#018x}"


def _any_of(digits: str) -> str:
    if digits == HEX_DIGITS:
        return "?"
    return digits if len(digits) == 1 else f"[{digits}]"


def _compile(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern.replace("[:xdigit:]", "0-9A-F"), re.I)
    except re.error as error:
        raise Fatal(f"mapfile.csv: {pattern}: {error}") from None


def _matches(regex: re.Pattern[str], model: str, cpuid: str) -> bool:
    if arch_of(model) == "arm64":
        midr = _midr(cpuid)
        return midr is not None and midr == _midr(regex.pattern)
    no_stepping = "-".join(cpuid.split("-")[:3])
    return bool(regex.fullmatch(cpuid) or regex.fullmatch(no_stepping))


class CpuMap:
    def __init__(self, tree: Tree) -> None:
        self.rows = [(_compile(text), model) for text, model in tree.cpu_map()]

    def patterns(self, model: str) -> list[str]:
        return [regex.pattern for regex, m in self.rows if m == model]

    def model_of(self, cpuid: str) -> str | None:
        """The first match wins, as in perf."""
        return next((model for regex, model in self.rows
                     if _matches(regex, model, cpuid)), None)

    def globs(self, model: str) -> list[str]:
        """Empty where the module does not know its CPU's cpuid."""
        if arch_of(model) == "arm64":
            return [midr for midr in map(_midr, self.patterns(model)) if midr]
        if arch_of(model) == "x86":
            families = {"-".join(pattern.split("-")[:2])
                        for pattern in self.patterns(model)}
            return [glob for family in sorted(families)
                    for glob in self._x86_globs(model, family)]
        return []

    def _steppings(self, model: str, cpu: str) -> str:
        own = [regex for regex, m in self.rows if m == model]
        return "".join(s for s in HEX_DIGITS
                       if any(_matches(r, model, f"{cpu}-{s}") for r in own)
                       and self.model_of(f"{cpu}-{s}") == model)

    def _x86_globs(self, model: str, family: str) -> Iterable[str]:
        # Patterns overlap and globs cannot say "unless", so try every CPU.
        highs_by_lows: dict[str, str] = defaultdict(str)
        for high in ["", *HEX_DIGITS[1:]]:
            lows = ""
            for low in HEX_DIGITS:
                cpu = f"{family}-{high}{low}"
                steppings = self._steppings(model, cpu)
                if steppings == HEX_DIGITS:
                    lows += low
                elif steppings:
                    yield f"{cpu}-{_any_of(steppings)}"
            if lows and high:
                highs_by_lows[lows] += high
            elif lows:
                yield f"{family}-{_any_of(lows)}-*"
        for lows, highs in highs_by_lows.items():
            yield f"{family}-{_any_of(highs)}{_any_of(lows)}-*"


def identifier_globs(compat: str) -> list[str]:
    """Globs for the Compat of an SoC's PMU, such as (434|436).*"""
    match = re.fullmatch(r"([\w.]*?)(?:\(([\w.|]+)\)([\w.]*?))?(\.\*)?",
                         compat, re.A)
    if not match:
        raise LeftOut(f"no glob stands for the identifier {compat}")
    head, choices, tail, rest = match.groups("")
    return [head + choice + tail + rest[1:] for choice in choices.split("|")]
