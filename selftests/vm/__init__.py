# SPDX-License-Identifier: GPL-2.0
"""The QEMU harness. Documentation/testing.rst says how to use it."""

from .build import host_reader
from .cache import ROOT, Error
from .guest import Guest
from .kernels import kernel_source, pmu_events

__all__ = ["ROOT", "Error", "Guest", "host_reader", "kernel_source",
           "pmu_events"]
