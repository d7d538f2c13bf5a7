# SPDX-License-Identifier: GPL-2.0
"""Turns the JSON in a kernel's tools/perf/pmu-events into definitions."""


class Fatal(Exception):
    """Nothing can be imported."""


class LeftOut(Exception):
    """One event, metric or alarm cannot be imported."""
