#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Counts that are partial, absent, zero or absurd.
# machines: zen
# smp: 4,threads=2
# needs: perf
# kernels: 6.1 6.12

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/measure.sh"
need_sim

# dropped: how many windows of cpu1/a in the history have no data
dropped()
{
	past cpu1/a | grep -c ' no-data '
}

more_dropped()
{
	[ "$(dropped)" -gt "$1" ]
}

sim "cpu: rate 0xa 40M" "cpu: rate 0xb 20M" "cpu: rate 0xc 0" "cpu: rate 0xd 1M"
pm_load interval_ms=100 history=600 selected=a,nothing "define=
	metric a = cpu@event=0xa@ / duration_time
	metric nothing = cpu@event=0xc@
	metric starved = cpu@event=0xd@
	metric hidden = d_ratio(1, max(starved, 0))"
expect_steady cpu1/a 40e6
expect_steady cpu1/nothing 0 0 "an event that runs and counts nothing gives 0"
expect_state nothing ok

# Back by more than any window counts, so that the count itself falls.
for step in -4000000000 281474976710656; do
	wait_windows 2
	before=$(dropped)
	sim "cpu: step 0xa $step cpus=1"
	check "a step of $step drops a window" eventually more_dropped "$before"
	expect_steady cpu1/a 40e6 1% "and the count goes on"
done
expect_eq "no window shows either step" "$(strays cpu1/a 40e6 99)" ""

pm_write selected nothing
sim "cpu: block 0xd cpus=1"
pm_write selected starved,hidden
wait_windows 2
expect_no_data cpu1/starved "an event that is never scheduled gives no data"
expect_no_data cpu1/hidden "even under d_ratio and max"
expect_no_data system/starved "and so does a scope that holds its CPU"
expect_status starved "no-data: cpu1*"
check "other CPUs have values" eventually has_value cpu2/starved
finish
