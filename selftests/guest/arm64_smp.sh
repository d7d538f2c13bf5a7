#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The real Arm driver on several CPUs, where QEMU ticks a cycle each nanosecond.
# machines: arm64
# needs: perf

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/measure.sh"
need "QEMU's Arm machine" [ "$MACHINE" = arm64 ]

pm_load interval_ms=200 selected=ghz,cycles
expect_steady cpu3/ghz 1
expect_steady system/ghz 1
expect_steady_count system/cycles_total 4e9 5%
expect_status ipc "unavailable: *instructions*" "without -icount, there are no instructions"

set_online 3 0
expect_no_data cpu3/ghz
expect_steady_count system/cycles_total 3e9 5%
set_online 3 1
expect_becomes cpu3/ghz 1 1% "a CPU that returns counts again"
finish
