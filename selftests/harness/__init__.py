# SPDX-License-Identifier: GPL-2.0
"""The QEMU harness. Documentation/testing.rst says how to use it."""

from .cache import ROOT, Error
from .guest import Guest
from .host import host_program, host_reader
from .kernels import kernel_source, pmu_events

__all__ = ["ROOT", "Error", "Guest", "host_program", "host_reader",
           "kernel_source", "pmu_events"]
