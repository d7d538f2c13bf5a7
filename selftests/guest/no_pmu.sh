#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# With no PMU the module loads, says why upc is missing, and measures the scheduler.
# machines: nopmu
# needs: perf
# kernels: 6.1 6.12

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/measure.sh"
need "a machine with no PMU" [ "$MACHINE" = nopmu ]

dmesg -c >/dev/null
pm_load interval_ms=100
expect_eq "it logs one line" \
	"$(dmesg | grep -v -e taint -e 'verification failed' | grep -c pmetrics)" 1
expect_status upc "unavailable: *PMU*"
expect_status ipc "unavailable: *PMU*"
expect_files "there are no value files" !cpu0/upc !system/upc

pm_write selected +sched
for metric in context_switches migrations page_faults; do
	expect_state $metric ok
done
finish
