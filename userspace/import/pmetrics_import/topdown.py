# SPDX-License-Identifier: GPL-2.0
"""General counters in place of Intel's topdown-* events.

Those open only in a group led by slots, and kernel counters have no groups.
"""

from __future__ import annotations

import re
from typing import Callable

from . import LeftOut

NOTE = ("General counters stand in for the topdown-* events; their "
        "equivalence has not been tested on hardware.")

# The first formula whose events the model has is used.
STAND_INS = {
    "topdown-retiring": ["UOPS_RETIRED.SLOTS"],
    "topdown-fe-bound": ["IDQ_UOPS_NOT_DELIVERED.CORE", "IDQ_BUBBLES.CORE"],
    "topdown-be-bound": ["TOPDOWN.BACKEND_BOUND_SLOTS"],
    "topdown-bad-spec": [
        "TOPDOWN.BAD_SPEC_SLOTS",
        "(TOPDOWN.SLOTS - UOPS_RETIRED.SLOTS - IDQ_UOPS_NOT_DELIVERED.CORE"
        " - TOPDOWN.BACKEND_BOUND_SLOTS)"],
    "topdown-br-mispredict": ["TOPDOWN.BR_MISPREDICT_SLOTS"],
    "topdown-mem-bound": ["TOPDOWN.MEMORY_BOUND_SLOTS"],
    "topdown-heavy-ops": ["UOPS_RETIRED.HEAVY"],
    "topdown-fetch-lat": [
        "(6 * IDQ_BUBBLES.CYCLES_0_UOPS_DELIV.CORE)",
        "(6 * IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE)"],
}

_EVENT = re.compile(r"[A-Z][\w.]*")


def stand_in(name: str, spelling: str, exists: Callable[[str], bool]) -> str:
    """A formula for the event, with the PMU and modifiers of its spelling."""
    spelling = spelling.replace("\\", "")
    for formula in STAND_INS[name]:
        if all(exists(event) for event in _EVENT.findall(formula)):
            return _EVENT.sub(lambda event: spelling.replace(name, event[0]),
                              formula)
    raise LeftOut(f"this model's data has no general counter for {name}")
