#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Two PMUs swap type numbers after a plan is made, but before its events are open.
# machines: plain
# kernels: 6.1 6.12

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/measure.sh"
need_sim

type_of()
{
	cat "/sys/bus/event_source/devices/$1/type"
}

is_opening()
{
	[ "$(sim_sum open cpu)" -gt 0 ]
}

# A CPU's own events are opened before its uncore ones, so these hold the others up.
pm_load cpus=0 interval_ms=100 reserve=0 "define=
	metric slow = $(seq 144 149 | sed 's/.*/cpu@event=&@/' | paste -s -d +)
	metric is_busy = busy@event=1@ > 0
	metric is_quiet = quiet@event=1@ > 0
	metric one = 1" selected=slow,is_busy,is_quiet
pm_write selected one
busy_type=$(type_of busy)

sim "cpu: slow_open * 400"
pm_write selected slow,is_busy,is_quiet &
eventually is_opening || die "begin to open the events"
sim "busy: unregister" "quiet: unregister" "quiet: register" "busy: register"
expect_eq "one has the type that the other had" "$(type_of quiet)" "$busy_type"
wait $! || die "select the metrics"

check "neither is counted in place of the other" not value_is package0/is_busy 0 0
check "nor the other way round" not value_is package0/is_quiet 1 0
sim "cpu: slow_open * 0"
expect_becomes package0/is_busy 1 0 "each is found again"
expect_steady package0/is_quiet 0 0
finish
