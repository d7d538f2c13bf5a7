# SPDX-License-Identifier: GPL-2.0
"""Works out which of a model's metrics can be had, and what they need."""

from __future__ import annotations

import contextlib
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from . import LeftOut, events, formula, topdown
from .cpuid import identifier_globs
from .tree import Entry, Tree, arch_of

# Names that the module knows by itself.
BUILT_IN = re.compile(
    r"duration_time|tsc|(cpu-|bus-|ref-)?cycles|instructions|branches"
    r"|branch-(instructions|misses)|cache-(references|misses)"
    r"|stalled-cycles-(front|back)end|(cpu|task)-clock|context-switches"
    r"|(page|minor|major)-faults|cpu-migrations"
    r"|(l1-[di]cache|llc|[di]tlb)-(load|store|prefetche?)(s|-misses)", re.I)
# Events that Intel's driver names and perf's data does not.
X86_ALIASES = ("cycles-t", "cycles-ct", "tx-start", "el-start", "slots")
RESERVED = formula.KEYWORDS | {"cpus", ".", "..", "duration_time", "cpu_time"}
FACTOR = re.compile(r"(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.A)


def safe_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.]", "_", name)


class Where(NamedTuple):
    """What limits a definition, beyond its model's cpuids."""

    pmu: str
    identifiers: tuple[str, ...]


def _where(entry: Entry) -> Where:
    compat = entry.get("Compat")
    return Where(events.hybrid_pmu(entry),
                 tuple(identifier_globs(compat)) if compat else ())


class Event(NamedTuple):
    where: Where
    name: str
    encoding: str


@dataclass
class Formula:
    text: str = ""
    events: list[Event] = field(default_factory=list)
    metrics: list[Metric] = field(default_factory=list)
    has_stand_in: bool = False  # itself, or through the metrics that it names


@dataclass(eq=False)
class Metric:
    entry: Entry
    where: Where = Where("", ())
    formula: Formula = field(default_factory=Formula)
    parent: Metric | None = None
    threshold: Formula | None = None
    alarm: Formula | None = None

    @property
    def name(self) -> str:
        return safe_name(self.entry["MetricName"])

    @property
    def pmu(self) -> str:
        return events.hybrid_pmu(self.entry)

    @property
    def factor(self) -> str:
        match = FACTOR.match(self.entry.get("ScaleUnit", "").strip())
        return match[0] if match else "1"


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
            if "EventName" in entry:
                variants = self._events.setdefault(entry["EventName"].lower(),
                                                   {})
                variants.setdefault(events.hybrid_pmu(entry), entry)
            if "MetricName" in entry:
                candidates.append(Metric(entry))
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
                parent = self._find_metric(group[:-len("_group")], metric.pmu)
                if (group.endswith("_group") and parent in kept
                        and parent is not metric):
                    metric.parent = parent
            # A metric is of use without its threshold.
            with contextlib.suppress(LeftOut):
                metric.threshold = self._threshold(metric, kept,
                                                   in_alarm=False)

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
        if metric.name in RESERVED or not metric.name:
            self._leave_out(metric, "its name is reserved")
        elif any((m.name, m.pmu) == (metric.name, metric.pmu)
                 for m in namesakes):
            self._leave_out(metric, "an earlier metric has this name")
        else:
            namesakes.append(metric)
            return True
        return False

    def _add_metrics(self, candidates: list[Metric]) -> None:
        waiting = []
        for metric in candidates:
            try:
                metric.where = _where(metric.entry)
                metric.formula = self._translate(
                    metric.entry.get("MetricExpr", ""), metric)
                waiting.append(metric)
            except LeftOut as why:
                self._leave_out(metric, str(why))

        # Keep a metric once all that it names is kept, which no cycle ever is.
        kept: set[Metric] = set()
        while True:
            ready = [m for m in waiting
                     if m not in kept and kept.issuperset(m.formula.metrics)]
            if not ready:
                break
            for metric in ready:
                metric.formula.has_stand_in |= any(
                    m.formula.has_stand_in for m in metric.formula.metrics)
            kept.update(ready)

        for metric in waiting:
            if metric in kept:
                self.metrics.append(metric)
                self.events.update(dict.fromkeys(metric.formula.events))
            else:
                needed = [m for m in metric.formula.metrics if m not in kept]
                self._leave_out(metric, f"it needs {needed[0].name}")

    def _event(self, entry: Entry) -> Event:
        return Event(_where(entry), entry["EventName"],
                     events.encode(self._arch, entry))

    def _find_events(self, name: str, pmu: str) -> list[Event]:
        """A metric for every kind of core needs the event of each."""
        variants = self._events.get(name.lower(), {})
        try:
            return [self._event(entry) for own, entry in variants.items()
                    if not own or not pmu or own == pmu]
        except LeftOut as why:
            raise LeftOut(f"event {name}: {why}") from None

    def _find_metric(self, name: str, pmu: str) -> Metric | None:
        """perf ignores letter case here, and keeps to one kind of core."""
        found = [m for m in self._metrics.get(safe_name(name).lower(), [])
                 if m.entry["MetricName"].lower() == name.lower() and
                 (not m.pmu or not pmu or m.pmu == pmu)]
        found.sort(key=lambda m: (m.pmu != pmu, m.entry["MetricName"] != name))
        return found[0] if found else None

    def _translate(self, text: str, owner: Metric,
                   in_alarm: bool = False) -> Formula:
        result = Formula()

        def replace(name: formula.Name) -> str:
            named = self._find_metric(name.text.replace("\\", ""), owner.pmu)
            # A metric may have the name of the event that it reads.
            if not named or (named is owner and not in_alarm and
                             self._find_events(name.head, owner.pmu)):
                return self._translate_event(name, owner.pmu, result)
            result.metrics.append(named)
            # A threshold is meant for the value before the unit's factor.
            if in_alarm and float(named.factor) != 1:
                return f"({named.name} / {named.factor})"
            return named.name

        result.text = formula.rewrite(text, replace)
        return result

    def _translate_event(self, name: formula.Name, pmu: str,
                         result: Formula) -> str:
        if name.head in events.HYBRID_PMUS:
            pmu = name.head
        words = [name.head] + [term for term in name.terms if "=" not in term]

        for word in words:
            if word in topdown.STAND_INS:
                result.has_stand_in = True
                return formula.rewrite(
                    topdown.stand_in(word, name.text, lambda event: bool(
                        self._find_events(event, pmu))),
                    lambda event: self._translate_event(event, pmu, result))

        found = [e for word in words for e in self._find_events(word, pmu)]
        result.events += found
        if found or name.terms or BUILT_IN.fullmatch(name.head):
            return name.text
        # Arm's driver names every common event that the core implements.
        if self._arch != "arm64" and name.head not in X86_ALIASES:
            raise LeftOut(f"{name.head} is not in this model's data")
        result.events.append(Event(Where("", ()), name.head,
                                   f"cpu/{name.head.lower()}/"))
        return name.text
