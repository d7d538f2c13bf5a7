# SPDX-License-Identifier: GPL-2.0
"""Writes a pack in the definitions format."""

from __future__ import annotations

from typing import Iterator

from . import events, topdown
from .pack import FACTOR, Metric, Pack, Where, safe_name

DESCRIPTION_MAX = 4000  # bytes, the module's limit

# These replace a built-in metric of the same meaning, and take its place.
BUILT_IN_GROUPS = {"ipc": ["default"]}


def one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " "
                            for c in text).split())


def _for_line(cpuids: list[str], where: Where) -> str:
    limits = {"cpuid": ",".join(cpuids), "pmu": where.pmu,
              "identifier": ",".join(where.identifiers)}
    return "for " + (" ".join(f"{key}={globs}" for key, globs in limits.items()
                              if globs) or "all")


def _description(metric: Metric) -> str:
    text = one_line(metric.entry.get("BriefDescription") or
                    metric.entry.get("PublicDescription") or "")
    room = DESCRIPTION_MAX - len(topdown.NOTE) - len(". ")
    text = text.encode()[:room].decode(errors="ignore")
    if not metric.formula.has_stand_in:
        return text
    return f"{text.rstrip('.')}. {topdown.NOTE}" if text else topdown.NOTE


def _metric_lines(metric: Metric) -> Iterator[str]:
    # A ';' would end the line.
    unit = one_line(metric.entry.get("ScaleUnit", "").replace(";", ","))
    if unit and not FACTOR.match(unit):
        unit = "1" + unit
    groups = [safe_name(group.strip())
              for group in metric.entry.get("MetricGroup", "").split(";")
              if group.strip()] + BUILT_IN_GROUPS.get(metric.name, [])
    attributes = {"unit": unit, "groups": ", ".join(dict.fromkeys(groups)),
                  "parent": metric.parent and metric.parent.name,
                  "threshold": metric.threshold and metric.threshold.text,
                  "description": _description(metric)}

    yield f"metric {metric.name} = {metric.formula.text}"
    yield from (f"\t{key} {text}" for key, text in attributes.items() if text)


def definitions(pack: Pack, cpuids: list[str]) -> Iterator[str]:
    yield f"# perf's data for {one_line(pack.model)}"
    for where in sorted({e.where for e in pack.events} |
                        {m.where for m in pack.metrics}):
        metrics = [m for m in pack.metrics if m.where == where]
        yield _for_line(cpuids, where)
        for event in sorted(e for e in pack.events if e.where == where):
            yield f"event {event.name} = {event.encoding}"
        for metric in metrics:
            yield from _metric_lines(metric)
        for metric in metrics:
            if metric.alarm:
                yield f"alarm {metric.name} = {metric.alarm.text}"


def omissions(pack: Pack) -> Iterator[str]:
    for kind, entry, why in pack.left_out:
        name = entry["EventName" if kind == "event" else "MetricName"]
        pmu = events.hybrid_pmu(entry)
        yield one_line(f"left out {kind} {name}{pmu and f' ({pmu})'}: {why}")
