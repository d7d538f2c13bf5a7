# SPDX-License-Identifier: GPL-2.0
"""Makes a formula right in every scope, and for every length of window.

Many of perf's are written for one CPU, one package or one second. That shows
in how they grow: a CPU's count grows as cpu_time does, and an uncore's as the
scope's dies times duration_time. What is worked out from a clock is a
frequency, a time or a share of time, and must not grow at all. So the growth
that a summed clock leaves in a result is divided out.
"""

from __future__ import annotations

import re
from typing import Dict, Mapping, NamedTuple

from . import LeftOut, formula
from .formula import Node

Powers = Dict[str, int]  # a product of operands, each to its power

TIME, CPU_TIME, DIES = "duration_time", "cpu_time", "#scope_dies"
CPUS = {CPU_TIME: 1, TIME: -1}  # their number, or how many tasks keep busy

_PER_CPU = re.compile(r"cpu(_\w+)?|cpum_cf|armv\d\w+|msr|software|tracepoint")
_SLICE_CLOCK = re.compile(r"unc_c(ha)?_clockticks", re.I)
_CLOCK = re.compile(r"tsc|msr@tsc@|.*clockticks.*|unc_clock\.socket"
                    r"|(uncore_)?(cha|cbox|imc)_0@event\\=0x[01]@", re.I)
JOULE = 2 ** 32  # in the counts of the kernel's RAPL driver


class Growth(NamedTuple):
    powers: Powers = {}
    of_clocks: Powers = {}  # the part of them that comes from clocks
    is_void: bool = False  # 0 or NaN, which fits any growth
    is_mixed: bool = False  # it joins values that grow differently

    @property
    def degree(self) -> int:
        """0 if it is the same in every scope, and 1 if it adds up."""
        return sum(self.powers.values()) - self.powers.get(TIME, 0)


def _times(a: Powers, b: Powers, power: int = 1) -> Powers:
    product = {**a, **{key: a.get(key, 0) + power * b[key] for key in b}}
    return {key: n for key, n in product.items() if n}


def _repair_energy(tree: Node, unit: str) -> None:
    """Some take a count for 15 or 61 microjoules, as it is in the MSR."""
    if not any(node.pmu == "power" for node in tree.walk()):
        return
    for product in tree.walk():
        if product.kind == "product" and any(
                node.pmu == "power" for node in product.operands):
            for glue, node in zip(product.glue, product.operands):
                if (node.kind == "number" and glue in ("", " * ") and
                        15 < formula.value_of(str(node)) < 62):
                    node.become(formula.parse(f"(1e6 / {JOULE})"))
    if not re.search(rf"{JOULE}|2\.328\d*e-10", f"{tree} {unit}", re.I):
        raise LeftOut("it does not turn RAPL's counts into joules")


def _scale(node: Node, factor: Powers) -> None:
    if node.kind != "product":
        inner = Node(**vars(node))
        if node.kind not in ("event", "metric", "group"):
            inner = Node("group", ["(", ")"], [inner])
        node.become(Node("product", ["", ""], [inner]))
    for key, power in sorted(factor.items(), key=lambda item: -item[1]):
        wanted, inverse = (" * ", " / ") if power > 0 else (" / ", " * ")
        for _ in range(abs(power)):
            factors = list(zip(node.glue, map(str, node.operands)))
            if (inverse, key) in factors:
                at = factors.index((inverse, key))
                del node.glue[at], node.operands[at]
            else:
                node.glue.insert(-1, wanted)
                node.operands.append(Node("literal", [key]))


def _level(node: Node, growth: Growth) -> Growth:
    _scale(node, _times({}, growth.powers, -1))
    return Growth()


def _level_clocks(node: Node, growth: Growth) -> Growth:
    # Until something is divided, a clock is a count like any other.
    is_count = (not re.search(" / |d_ratio", str(node)) and
                min(growth.powers.values(), default=0) > 0)
    if is_count or growth.is_mixed or not any(
            n * growth.powers.get(key, 0) > 0
            for key, n in growth.of_clocks.items()):
        return growth
    return _level(node, growth)


def _alike(nodes: list[Node], growths: list[Growth]) -> Growth:
    """Of operands that are added, compared or chosen from."""
    pairs = [pair for pair in zip(nodes, growths) if not pair[1].is_void]
    if not pairs:
        return Growth(is_void=True)
    growths = [growth for _, growth in pairs]
    if any(growth.powers != growths[0].powers for growth in growths):
        growths = [_level_clocks(*pair) for pair in pairs]
    return max(growths, key=lambda growth: bool(growth.of_clocks))._replace(
        is_mixed=any(growth.is_mixed or growth.degree != growths[0].degree
                     for growth in growths))


def _restore_brackets(choice: Node, degrees: tuple[int, int]) -> bool:
    """Some lost those of (a if c else b) / d, or of n / (a if c else b)."""
    if sorted(degrees) != [0, 1]:
        return False
    side = degrees.index(0)
    ratio = choice.operands[2 * side]
    if ratio.glue != ["", " / ", ""]:
        return False
    inner = Node(**vars(choice))
    inner.operands[2 * side] = ratio.operands[1 - side]
    ratio.operands[1 - side] = Node("group", ["(", ")"], [inner])
    choice.become(ratio)
    return True


class _Repairer:
    def __init__(self, tree: Node, metrics: Mapping[str, Growth]) -> None:
        self._metrics = metrics
        self._uncore = [node for node in tree.walk()
                        if node.pmu.startswith("uncore_")]

    def _event(self, node: Node) -> Growth:
        text = str(node)
        if text.lower() == TIME:
            return Growth({TIME: 1})
        if _PER_CPU.fullmatch(node.pmu):
            powers = {CPU_TIME: 1}
        elif node.pmu == "cstate_core":
            powers = {"#scope_cores": 1, TIME: 1}
        elif node.pmu == "cstate_module":
            powers = {f"aggr_nr({text})": 1, TIME: 1}
        else:
            powers = {DIES: 1, TIME: 1}
        return Growth(powers, powers if _CLOCK.fullmatch(text) else {})

    def _literal(self, node: Node) -> Growth:
        name = str(node).lower()
        if name == "#system_tsc_freq":
            return Growth({}, {TIME: -1})
        if not name.startswith("#num_"):
            return Growth()

        slices = [e for e in self._uncore if _SLICE_CLOCK.fullmatch(str(e))]
        if name.startswith("#num_cpus"):
            text, powers = f"({CPU_TIME} / {TIME})", CPUS
        elif not self._uncore:
            text = name.replace("num", "scope")
            powers = {text: 1}
        elif name != "#num_cores":  # Intel's boxes come once for each die
            text, powers = DIES, {DIES: 1}
        elif slices:  # it means the slices of the cache, which may be more
            text, powers = f"(source_count({slices[0]}) * {DIES})", {DIES: 1}
        else:
            text, powers = f"({name} / #num_dies * {DIES})", {DIES: 1}
        node.become(Node("literal", [text]))
        return Growth(powers)

    def _product(self, node: Node) -> Growth:
        result = Growth()
        for glue, operand in zip(node.glue, node.operands):
            growth = self.growth(operand)
            power = -1 if glue in (" / ", ", ") else 1
            result = Growth(
                _times(result.powers, growth.powers, power),
                _times(result.of_clocks, growth.of_clocks, power),
                result.is_void or growth.is_void,
                result.is_mixed or growth.is_mixed or glue == " % ")
        return result

    def _choice(self, node: Node) -> Growth:
        first, condition, second = map(self.growth, node.operands)
        degrees = (first.degree, second.degree)
        if (str(node.operands[1]).lower() == "#smt_on" and
                not first.is_void and not second.is_void and
                _restore_brackets(node, degrees)):
            return Growth(is_mixed=first.is_mixed or second.is_mixed)
        growth = _alike(node.operands[::2], [first, second])
        return growth._replace(is_mixed=growth.is_mixed or condition.is_mixed)

    def growth(self, node: Node) -> Growth:
        kind, operands = node.kind, node.operands
        if kind == "event":
            return self._event(node)
        if kind == "metric":
            return self._metrics[str(node)]
        if kind == "literal":
            return self._literal(node)
        if kind == "number":
            return Growth(is_void=not formula.value_of(str(node)) > 0)
        if kind == "group":
            return self.growth(operands[0])
        if kind in ("product", "d_ratio"):
            return self._product(node)
        if kind in ("sum", "min", "max"):
            return _alike(operands, list(map(self.growth, operands)))
        if kind in ("test", "logic"):
            growth = _alike(operands, list(map(self.growth, operands)))
            return Growth(is_mixed=growth.is_mixed)
        if kind == "choice":
            return self._choice(node)
        if kind == "aggr_nr":
            return Growth(_times(self._event(operands[0]).powers, {TIME: -1}))
        return Growth()


def repair(name: str, tree: Node, unit: str,
           metrics: Mapping[str, Growth]) -> Growth:
    """Change the tree of a metric, given the growth of those that it names."""
    _repair_energy(tree, unit)
    growth = _Repairer(tree, metrics).growth(tree)
    growth = _level_clocks(tree, growth)

    if unit.endswith("Hz") and growth.degree and not growth.is_mixed:
        return _level(tree, growth)
    # Every CPU takes each SMI.
    if growth.powers.get(CPU_TIME) == 1 and {
            str(node) for node in tree.walk() if node.kind == "event"
    } - {TIME} == {"msr@smi@"}:
        _scale(tree, {"#scope_cpus": -1})
        return growth._replace(powers=_times(growth.powers, CPUS, -1))
    if growth.powers:
        return growth
    # It is meant as a number of CPUs, and their summed clock made it a share.
    if name.endswith("cpus_utilized") and growth.of_clocks:
        _scale(tree, CPUS)
        return Growth(CPUS, CPUS)
    return growth._replace(of_clocks={})


def scopes(tree: Node, growth: Growth) -> str:
    """The only scopes in which a repaired metric can be right; "" for all."""
    if growth.is_mixed or growth.degree not in (0, 1):
        return "system"
    # Tasks count for a part of the time of all these CPUs.
    if "#scope_" in str(tree) and all(
            _PER_CPU.fullmatch(node.pmu) for node in tree.walk() if node.pmu):
        return "cpu,core,die,package,system,named"
    return ""
