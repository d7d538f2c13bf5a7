# SPDX-License-Identifier: GPL-2.0
"""Finds the names in a formula, and leaves all else as it is written."""

from __future__ import annotations

import re
from typing import Callable, NamedTuple

from . import LeftOut

KEYWORDS = {"if", "else", "min", "max", "d_ratio", "has_event",
            "source_count", "strcmp_cpuid_str", "NaN"}
LITERALS = {"#smt_on", "#core_wide", "#num_cpus", "#num_cpus_online",
            "#num_cores", "#num_dies", "#num_packages", "#slots", "#has_pmem",
            "#system_tsc_freq", "#target_cpu"}

_TOKEN = re.compile(r"""
      strcmp_cpuid_str\ ?\([\w\\ -]*\)
    | 0x[0-9a-fA-F]+ | (?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?
    | [-+*/%<>&|^(),\ ]
    | (?P<literal>\#\w+)
    | (?P<head>[A-Za-z_](?:[\w.]|\\[-,=])*)
      (?:@(?P<terms>[\w.\\,=?-]+)@:?|:)?(?P<modifiers>[A-Za-z]*)
    | (?P<stray>.)
""", re.A | re.X)


class Name(NamedTuple):
    """HEAD, HEAD:modifiers or HEAD@terms@modifiers, its escapes removed."""

    text: str  # as written
    head: str
    terms: list[str]


def _name(token: re.Match[str]) -> Name:
    terms = (token["terms"] or "").replace("\\", "")
    if "?" in terms:
        raise LeftOut("'?' stands for one metric for each chip")
    for modifier in token["modifiers"]:
        if modifier == "R":
            raise LeftOut("retire latency (:R) needs sampling")
        if modifier not in "ukhGHI":
            raise LeftOut(f"the modifier {modifier} is not supported")
    return Name(token[0], token["head"].replace("\\", ""),
                terms.split(",") if terms else [])


def rewrite(formula: str, replace: Callable[[Name], str]) -> str:
    """The formula on one line, with replace(name) in place of each name."""
    def substitute(token: re.Match[str]) -> str:
        if token["stray"]:
            raise LeftOut(f"its formula has a stray {token[0]!a}")
        if token["literal"] and token[0].lower() not in LITERALS:
            raise LeftOut(f"the literal {token[0]} is not supported")
        if token["head"] and token[0] not in KEYWORDS:
            return replace(_name(token))
        return token[0]

    if not formula.strip():
        raise LeftOut("it has no formula")
    return _TOKEN.sub(substitute, " ".join(formula.split()))
