# SPDX-License-Identifier: GPL-2.0
"""Loading a pack in a guest, and reading what the module makes of it."""

import catalog

FIRMWARE = "/lib/firmware/pmetrics"


def metrics(pack):
    return {d.name: d for d in catalog.parse(pack) if d.kind == "metric"}


def _lines(text):
    """From grep's FILE:LINE."""
    return dict(line.split(":", 1) for line in text.splitlines())


def statuses(guest):
    found = _lines(guest.sh("cd $PM/metrics; grep '' */status"))
    return {path.split("/")[0]: status for path, status in found.items()}


def values(guest, scope):
    """Those that have data."""
    found = _lines(guest.run(f"cd $PM/{scope} && grep -s '' *").stdout)
    del found["cpus"]
    return {name: float(value) for name, value in found.items()}
