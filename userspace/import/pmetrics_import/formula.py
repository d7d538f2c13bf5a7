# SPDX-License-Identifier: GPL-2.0
"""Parses a formula, and refuses whatever the module would refuse."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Iterator

from . import LeftOut, limits

FUNCTIONS = ("min", "max", "d_ratio")
EVENT_FUNCTIONS = ("has_event", "source_count", "aggr_nr")
KEYWORDS = {"if", "else", "NaN", "strcmp_cpuid_str", *FUNCTIONS,
            *EVENT_FUNCTIONS}
LITERALS = {"#smt_on", "#core_wide", "#num_cpus", "#num_cpus_online",
            "#num_cores", "#num_dies", "#num_packages", "#slots", "#has_pmem",
            "#system_tsc_freq", "#target_cpu"}
NUMBER = r"0[xX][0-9a-fA-F]+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"

# Loosest first. Text keeps its order, so the logical three need no ranks.
_CHAINS = (("logic", "|^&"), ("test", "<>"), ("sum", "+-"), ("product", "*/%"))

_TOKEN = re.compile(rf"""
      (?P<cpuid>strcmp_cpuid_str\ ?\(\ ?[\w\\-]{{1,256}}\ ?\))
    | (?P<number>{NUMBER})
    | (?P<literal>\#\w+)
    | (?P<event>(?P<head>[A-Za-z_](?:[\w.]|\\[-,=])*
                         (?::(?![ukhGHIpPRSDWeb]*(?!\w))\w+)?)  # tracepoint
      (?:(?:@(?P<terms>[\w.\\,=?-]+)@:?|:(?=[A-Za-z]))
         (?P<modifiers>[A-Za-z]*))?)
    | (?P<symbol>[-+*/%<>&|^(),])
    | (?P<stray>\S)
""", re.A | re.X)


@dataclass(eq=False)
class Node:
    """Its text is its glue, with an operand between each two pieces."""

    kind: str  # a leaf's is its token's, or "metric" once that is known
    glue: list[str]
    operands: list[Node] = field(default_factory=list)
    # Of an event, as HEAD:modifiers or HEAD@terms@modifiers, less escapes:
    head: str = ""
    terms: list[str] = field(default_factory=list)
    modifiers: str = ""
    pmu: str = ""  # the one that counts it, once that is known

    def __str__(self) -> str:
        return self.glue[0] + "".join(
            f"{operand}{glue}"
            for operand, glue in zip(self.operands, self.glue[1:]))

    def walk(self) -> Iterator[Node]:
        yield self
        for operand in self.operands:
            yield from operand.walk()

    def become(self, other: Node) -> None:
        vars(self).update(vars(other))


def value_of(number: str) -> float:
    if number.lower().startswith("0x"):
        return float.fromhex(number) if len(number) < 200 else float("inf")
    return float(number)


def event(head: str, terms: list[str], modifiers: str) -> Node:
    inside = "@" + ",".join(terms) + "@" if terms else ":" * bool(modifiers)
    text = re.sub("[-,=]", r"\\\g<0>", head + inside + modifiers)
    return Node("event", [text], [], head, terms, modifiers)


def _event(token: re.Match[str]) -> Node:
    head = token["head"].replace("\\", "")
    written = (token["terms"] or "").replace("\\", "")
    terms = written.split(",") if token["terms"] else []
    if "?" in written:
        raise LeftOut("'?' stands for one metric for each chip")
    if re.search("[,=]", head):
        raise LeftOut(f"{head} has terms outside @...@")
    for modifier in token["modifiers"] or "":
        if modifier not in "ukhGHIR":
            raise LeftOut(f"the modifier {modifier} is not supported")
    node = event(head, terms, token["modifiers"] or "")
    limits.check_event(str(node), terms)
    return node


class _Parser:
    def __init__(self, text: str) -> None:
        self._tokens = list(_TOKEN.finditer(text))[::-1]
        for token in reversed(self._tokens):
            if token["stray"]:
                raise LeftOut(f"its formula has a stray {token[0]!a}")

    def _next(self) -> str:
        return self._tokens[-1][0] if self._tokens else ""

    def _unexpected(self, wanted: str) -> LeftOut:
        found = f"'{self._next()}'" if self._tokens else "its end"
        return LeftOut(f"its formula has {found} where {wanted} should be")

    def _take(self, text: str) -> bool:
        if self._next() != text:
            return False
        self._tokens.pop()
        return True

    def _expect(self, text: str) -> None:
        if not self._take(text):
            raise self._unexpected(f"'{text}'")

    def whole(self) -> Node:
        node = self._choice(0)
        if self._tokens:
            raise self._unexpected("an operator")
        return node

    def _choice(self, depth: int) -> Node:
        node = self._chain(0, depth)
        if not self._take("if"):
            return node
        condition = self._chain(0, depth)
        self._expect("else")
        return Node("choice", ["", " if ", " else ", ""],
                    [node, condition, self._choice(depth + 1)])

    def _chain(self, rank: int, depth: int) -> Node:
        if rank == len(_CHAINS):
            return self._operand(depth)
        kind, symbols = _CHAINS[rank]
        node = Node(kind, [""], [self._chain(rank + 1, depth)])
        while self._next() in list(symbols):
            node.glue.append(f" {self._tokens.pop()[0]} ")
            node.operands.append(self._chain(rank + 1, depth))
        node.glue.append("")
        return node if len(node.operands) > 1 else node.operands[0]

    def _operand(self, depth: int) -> Node:
        limits.check("the depth of its formula", depth, limits.NESTING)
        if self._take("-"):
            return Node("group", ["-", ""], [self._operand(depth + 1)])
        if self._take("("):
            node = Node("group", ["(", ")"], [self._choice(depth + 1)])
        elif self._next() in FUNCTIONS:
            name = self._call()
            first = self._choice(depth + 1)
            self._expect(",")
            node = Node(name, [name + "(", ", ", ")"],
                        [first, self._choice(depth + 1)])
        elif self._next() in EVENT_FUNCTIONS:
            name = self._call()
            if not self._tokens or not self._tokens[-1]["event"]:
                raise self._unexpected("an event")
            node = Node(name, [name + "(", ")"], [self._leaf()])
        elif self._take("NaN"):
            return Node("number", ["NaN"])
        else:
            return self._leaf()
        self._expect(")")
        return node

    def _call(self) -> str:
        name = self._tokens.pop()[0]
        self._expect("(")
        return name

    def _leaf(self) -> Node:
        if (not self._tokens or self._tokens[-1]["symbol"] or
                self._next() in KEYWORDS):
            raise self._unexpected("an operand")
        token = self._tokens.pop()
        if token["event"]:
            return _event(token)
        if token["number"]:
            limits.check_number(token[0], value_of(token[0]))
        if token["literal"] and token[0].lower() not in LITERALS:
            raise LeftOut(f"the literal {token[0]} is not supported")
        return Node(str(token.lastgroup), [token[0]])


def parse(text: str) -> Node:
    text = " ".join(text.split())
    if not text:
        raise LeftOut("it has no formula")
    limits.check("the length of its formula", len(text), limits.FORMULA)
    return _Parser(text).whole()
