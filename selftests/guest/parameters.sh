#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Module parameters: each takes effect, in order, and a bad one fails the load.
# machines: nopmu board
# needs: perf

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/measure.sh"

pm_load selected=answer interval_ms=250 cpus=0 reserve=1 cpuid=Made-Up-1 \
	'define=for cpuid=Made-Up-*; metric answer = 42; for cpuid=Other; metric answer = 0'
expect_eq "the files show them" \
	"$(cd "$PM" && cat selected interval_ms cpus reserve enable | xargs)" "answer 250 0 1 1"
expect_eq "cpuid comes before define, and define before selected" "$(value cpu0/answer)" 42.000000
expect_eq "none can be written afterwards" \
	"$(find /sys/module/pmetrics/parameters -type f -perm +222 2>&1)" ""
pm_unload

pm_load enable=0 selected=sched
expect_status context_switches "idle*" "enable=0 starts nothing"
pm_write enable 1
check "until it is written" has_value cpu0/context_switches
pm_unload

for bad in selected=no_such_metric interval_ms=9 interval_ms=60001 cpus=one reserve=-1 \
	enable=maybe 'define=metric m = (' load=no_such_file gid=staff history=-1; do
	if pm_try_load "$bad" 2>/dev/null; then
		fail "$bad fails the load"
		pm_unload
	else
		check "$bad fails the load" [ ! -e "$PM" ]
	fi
done
check "the log names the cause" [ "$(dmesg | grep -c 'pmetrics.*no_such_metric')" != 0 ]
check "a good load works after them" pm_try_load
finish
