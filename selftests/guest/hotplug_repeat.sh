#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A CPU that comes online has a value within two intervals, a hundred times over.
# machines: zen
# smp: 2

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/measure.sh"
need_sim

ROUNDS=100

# The interval is long, so that a slow host does not make the worker look late.
# Its windows cannot be counted: a CPU that is back at once cuts it into short ones.
set_online 1 0
pm_load interval_ms=2000 selected=ipc
late=0 stale=0 open=
for _ in $(seq $ROUNDS); do
	set_online 1 1
	before=$(now_ms)
	eventually has_value cpu1/ipc || die "cpu1 gets a value"
	[ $(($(now_ms) - before)) -le 4000 ] || late=$((late + 1))
	[ "$open" ] || open=$(sim_sum open) || die "count the open events"
	set_online 1 0
	! has_value cpu1/ipc || stale=$((stale + 1))
done
expect_eq "the value is never late" $late 0
expect_eq "and never outlives its CPU" $stale 0
set_online 1 1
eventually has_value cpu1/ipc
expect_output "no event has leaked" "$open" sim_sum open
finish
