# SPDX-License-Identifier: GPL-2.0
"""Works out which of a model's metrics can be had, and what they need."""

from __future__ import annotations

import contextlib
import re

from . import LeftOut, events, formula, limits, topdown
from .definition import (LEVEL_GROUP, Event, Formula, Metric, Where,
                         check_name, safe_name, where_of)
from .formula import Node
from .tree import Entry, Tree, arch_of

# Names that the module knows by itself.
BUILT_IN = re.compile(
    r"tsc|(cpu-|bus-|ref-)?cycles|instructions|branches"
    r"|branch-(instructions|misses)|cache-(references|misses)"
    r"|stalled-cycles-(front|back)end|(cpu|task)-clock|context-switches"
    r"|(page|minor|major)-faults|cpu-migrations|(?-i:r[0-9a-f]{1,16})"
    r"|(l1-[di]cache|llc|[di]tlb)-((load|store|prefetche)s"
    r"|(load|store|prefetch)-misses)", re.I)
# Events that Intel's driver names and perf's data does not.
X86_ALIASES = ("cycles-t", "cycles-ct", "tx-start", "el-start", "slots")
LATENCY_NOTE = "A retire latency in it is the mean in perf's data."


def _mean_latency(entries: list[Entry]) -> Node:
    """What perf takes for EVENT:R when it does not sample."""
    means = {entry.get("RetirementLatencyMean", "") for entry in entries}
    if len(means) != 1 or not re.fullmatch(formula.NUMBER, min(means), re.A):
        raise LeftOut("retire latency (:R) needs sampling")
    return formula.parse(min(means))


class Pack:
    """One model's metrics and events, and what had to be left out."""

    def __init__(self, tree: Tree, model: str) -> None:
        self.model = model
        self.metrics: list[Metric] = []
        self.events: dict[Event, None] = {}  # a set that keeps its order
        self.left_out: list[tuple[str, Entry, str]] = []  # kind, what, why

        self._arch = arch_of(model)
        self._events: dict[str, dict[str, Entry]] = {}  # by name, then PMU
        self._metrics: dict[str, list[Metric]] = {}

        candidates = []
        for entry in tree.entries(model):
            if "ArchStdEvent" in entry:  # it has inherited nothing
                self.left_out.append((
                    "event", {"EventName": entry["ArchStdEvent"]},
                    "its architecture has no such standard event or metric"))
                continue
            if "EventName" in entry:
                variants = self._events.setdefault(entry["EventName"].lower(),
                                                   {})
                variants.setdefault(events.hybrid_pmu(entry), entry)
            if "MetricName" in entry:
                candidates.append(Metric(entry))
        topdown.free_fixed_counter(self._events)
        self._add_metrics([m for m in candidates if self._take_name(m)])
        self._add_tree()

    def add_all_events(self) -> None:
        for variants in self._events.values():
            for entry in variants.values():
                try:
                    self.events[self._event(entry)] = None
                except LeftOut as why:
                    self.left_out.append(("event", entry, str(why)))

    def add_alarms(self) -> None:
        kept = set(self.metrics)
        for metric in self.metrics:
            try:
                metric.alarm = self._threshold(metric, kept, in_alarm=True)
            except LeftOut as why:
                self.left_out.append(("alarm", metric.entry, str(why)))

    def _add_tree(self) -> None:
        """perf puts a metric in the group PARENT_group."""
        kept = set(self.metrics)
        for metric in self.metrics:
            for group in metric.entry.get("MetricGroup", "").split(";"):
                for parent in self._find_metrics(group[:-len("_group")],
                                                 metric.pmu)[:1]:
                    if (group.endswith("_group") and parent in kept
                            and parent is not metric):
                        metric.parent = parent
            # A metric is of use without its threshold.
            with contextlib.suppress(LeftOut):
                metric.threshold = self._threshold(metric, kept,
                                                   in_alarm=False)

        # A level takes in its ancestors, so that it prints as a tree.
        for metric in self.metrics:
            for level in filter(LEVEL_GROUP.fullmatch, metric.groups):
                above = metric.parent
                while above and level not in above.groups:
                    above.groups.append(level)
                    above = above.parent

    def _threshold(self, metric: Metric, kept: set[Metric],
                   in_alarm: bool) -> Formula | None:
        text = metric.entry.get("MetricThreshold")
        if not text:
            return None
        threshold = self._translate(text, metric, in_alarm)
        for named in threshold.metrics:
            if named not in kept:
                raise LeftOut(f"it needs {named.name}")
        self.events.update(dict.fromkeys(threshold.events))
        return threshold

    def _leave_out(self, metric: Metric, why: str) -> None:
        self.left_out.append(("metric", metric.entry, why))

    def _take_name(self, metric: Metric) -> bool:
        namesakes = self._metrics.setdefault(metric.name.lower(), [])
        try:
            check_name(metric.name, "cpus")
            if any((m.name, m.pmu) == (metric.name, metric.pmu)
                   for m in namesakes):
                raise LeftOut("an earlier metric has this name")
        except LeftOut as why:
            self._leave_out(metric, str(why))
            return False
        namesakes.append(metric)
        return True

    def _add_metrics(self, candidates: list[Metric]) -> None:
        causes: dict[Metric, str] = {}
        for metric in candidates:
            try:
                metric.read_attributes()
                metric.formula = self._translate(
                    metric.entry.get("MetricExpr", ""), metric)
            except LeftOut as why:
                causes[metric] = str(why)

        # Keep a metric once all that it names is kept, which no cycle ever is.
        kept: set[Metric] = set()
        for _ in range(limits.REFERENCES):
            for metric in [m for m in candidates
                           if m not in kept and m not in causes and
                           kept.issuperset(m.formula.metrics)]:
                try:
                    metric.repair()
                    kept.add(metric)
                except LeftOut as why:
                    causes[metric] = str(why)

        for metric in candidates:
            needed = [m for m in metric.formula.metrics if m not in kept]
            if metric in kept:
                self.metrics.append(metric)
                self.events.update(dict.fromkeys(metric.formula.events))
            elif metric in causes:
                self._leave_out(metric, causes[metric])
            elif needed:
                self._leave_out(metric, f"it needs {needed[0].name}")
            else:
                self._leave_out(metric, "it names metrics more than "
                                f"{limits.REFERENCES} deep")

    def _event(self, entry: Entry) -> Event:
        name = entry["EventName"]
        check_name(name, "cpu")
        return Event(where_of(entry), name, events.encode(self._arch, entry))

    def _entries(self, name: str, pmu: str) -> list[Entry]:
        """A metric for every kind of core needs the event of each."""
        return [entry for own, entry in self._events.get(name.lower(),
                                                         {}).items()
                if not own or not pmu or own == pmu]

    def _find_events(self, name: str, pmu: str) -> list[Event]:
        try:
            return [self._event(entry) for entry in self._entries(name, pmu)]
        except LeftOut as why:
            raise LeftOut(f"event {name}: {why}") from None

    def _find_metrics(self, name: str, pmu: str) -> list[Metric]:
        """perf ignores letter case here, and keeps to one kind of core."""
        found = [m for m in self._metrics.get(safe_name(name).lower(), [])
                 if m.entry["MetricName"].lower() == name.lower() and
                 (not m.pmu or not pmu or m.pmu == pmu)]
        found.sort(key=lambda m: (m.pmu != pmu, m.entry["MetricName"] != name))
        return [m for m in found if m.name == found[0].name]

    def _translate(self, text: str, owner: Metric,
                   in_alarm: bool = False) -> Formula:
        result = Formula(formula.parse(text))
        nodes = list(result.tree.walk())
        arguments = [node.operands[0] for node in nodes
                     if node.kind in formula.EVENT_FUNCTIONS]

        for node in nodes:
            if node.kind != "event":
                continue
            named = self._find_metrics(str(node).replace("\\", ""), owner.pmu)
            # A metric may have the name of the event that it reads.
            if not named or node in arguments or (
                    owner in named and not in_alarm and
                    self._entries(node.head, owner.pmu)):
                self._translate_event(node, owner.pmu, result)
                if node in arguments and node.kind != "event":
                    raise LeftOut("it asks after an event that has a stand-in")
                continue
            result.metrics += named
            name, factor = named[0].name, named[0].factor
            # A threshold is meant for the value before the unit's factor.
            if in_alarm and float(factor) != 1:
                name = f"({name} / {factor})"
            node.become(Node("metric", [name]))
        result.check_length()
        return result

    def _translate_event(self, node: Node, pmu: str, result: Formula) -> None:
        system, _, tracepoint = node.head.partition(":")
        if tracepoint:
            if (BUILT_IN.fullmatch(system) or self._entries(system, pmu) or
                    "." in system or "-" in system or system in X86_ALIASES):
                raise LeftOut(f"the modifier {tracepoint} is not supported")
            if node.terms or node.modifiers:
                raise LeftOut(f"the tracepoint {node.head} takes no more")
            node.pmu = "tracepoint"
            return
        # A metric for one kind of core is summed over that kind alone.
        if f"cpu={pmu}" in node.terms[1:]:
            node.become(formula.event(
                node.head, [t for t in node.terms if t != f"cpu={pmu}"],
                node.modifiers))
        if node.head in events.HYBRID_PMUS:
            pmu = node.head
        words = [node.head] + [term for term in node.terms if "=" not in term]

        if "R" in node.modifiers:
            node.become(_mean_latency(
                [e for word in words for e in self._entries(word, pmu)]))
            result.notes.add(LATENCY_NOTE)
            return
        for word in words:
            if word in topdown.STAND_INS:
                node.become(topdown.stand_in(
                    word, node, lambda name: bool(self._entries(name, pmu))))
                for event in [n for n in node.walk() if n.kind == "event"]:
                    self._translate_event(event, pmu, result)
                result.notes.add(topdown.NOTE)
                return

        found = [e for word in words for e in self._find_events(word, pmu)]
        result.events += found
        if found:
            node.pmu = found[0].encoding.partition("/")[0]
        elif node.terms and not BUILT_IN.fullmatch(node.head):
            node.pmu = events.pmu_named(node.head)
        else:
            node.pmu = "cpu"
            if not (BUILT_IN.fullmatch(node.head) or
                    str(node) == "duration_time"):
                result.events.append(self._alias(node.head))

    def _alias(self, name: str) -> Event:
        # Arm's driver names every common event that the core implements.
        if self._arch != "arm64" and name not in X86_ALIASES:
            raise LeftOut(f"{name} is not in this model's data")
        check_name(name, "cpu")
        return Event(Where("", ()), name, f"cpu/{name.lower()}/")
