#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# What a change must leave alone: alarms, counts, and all that it does not concern.
# machines: zen
# smp: 4,threads=2
# needs: reader

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/alarm.sh"
need_sim

# The start of a period is most of interval_ms from its end.
await_period()
{
	eventually whole_window_since "$(now_ns)" || die "wait for a period"
}

whole_window_since()
{
	records "$PM/snapshot" | awk -v ns="$1" '$1 ~ /^cpu0/ && $6 > ns { found = 1 } END { exit !found }'
}

prepare_feed
pm_load interval_ms=2000 selected=ipc "define=event fed = cpu/event=0xf7/
	alarm burst = fed > 1000; freeze
	alarm wide_burst = fed > 1000; scope system
	alarm starved = cycles < 2e9; freeze"
await_period
for selection in +ghz +branch_miss ipc; do
	sleep 0.2
	pm_write selected $selection
done
await_period
await_period
expect_eq "the short windows of a change raise no alarm" "$(value frozen)" 0

trace_on pmetrics_alarm
sim "cpu: step 0xf7 600 cpus=1"
pm_write selected +ghz
sim "cpu: step 0xf7 600 cpus=1"
check "a burst that a change cuts in two raises its alarm" eventually not prints 0 value frozen
check "in a wider scope too" eventually grep -q wide_burst "$TRACING/trace"
trace_off
pm_unload

pm_load interval_ms=2000 selected=retired "define=metric retired = instructions"
await_period
sim clear
expect_refused selected retired,nonesuch "*nonesuch*"
expect_eq "a refused change touches no counter" "$(sim_sum opens) $(sim_sum adds)" "0 0"

await_period
sleep 1
window=$(($(value generation) + 1))
set_online 3 0
eventually generation_reached $window
records "$PM/history" | awk -v window=$window '$5 == window' >/tmp/window
expect_near "the system's count has all that a CPU counted before it left" \
	"$(awk '$1 == "system/retired" { print $2 }' /tmp/window)" \
	"$(awk '$1 ~ /^cpu/ { sum += (1200 + 200 * substr($1, 4, 1)) * $7 } END { print sum }' /tmp/window)" 1%
check "which is part of a window" between "$(awk '/^cpu3/ { print $7 }' /tmp/window)" 5e5 19e5
set_online 3 1

await_period
start=$(now_ms)
set_online 3 0
set_online 3 1
eventually has_value cpu3/retired
check "a CPU that is back within the window has a value before that ends" \
	[ $(($(now_ms) - start)) -lt 1900 ]

# In 2 s the others retire 8.4e9, and cpu3 0.9e9 in each half second.
pm_write define "metric cpus_up = #num_cpus_online
	alarm short = instructions < 9e9; scope system"
pm_write selected +cpus_up
await_period
await_period
sleep 1
set_online 3 0
sleep 1.5
expect_eq "a sum that lacks what a CPU counted before it left raises no alarm" \
	"$(value alarms/short/count)" 0
expect_raised "the next period does" short system
set_online 3 1
pm_write undefine short

pm_write cpus 3
pm_write define "alarm wide = cpu@event=0xf7@ > 1000; scope system"
set_online 3 0
set_online 3 1
wait_windows 4
sim "cpu: step 0xf7 2000 cpus=3"
check "wider alarms go on after all the sampled CPUs were away" \
	eventually not prints 0 value alarms/wide/count
pm_unload
pm_load interval_ms=2000

# 60 sets of four take 11 ms each, or more, before each metric has had its turn.
seq 240 | awk '{ printf "metric m%d = cpu@event=0x%x,umask=9@\n", $1, $1 }' >/tmp/many
pmetrics load /tmp/many >/dev/null || die "define many metrics"
pm_write selected "m[0-9]*"
expect_eq "a large selection has its values when the write returns" \
	"$(cat "$PM/cpu1/m1" "$PM/cpu1/m120" "$PM/cpu1/m240" 2>&1 | grep -c '^[0-9]')" 3
pm_unload

# Once all 128 boxes are there, their events are more than a CPU may read.
sim "pmu many boxes=128 scope=package" "format event=config:0-15" "rate * 1M" "many_0: register"
pm_load interval_ms=500 selected=ipc
seq 260 | awk '{ printf "metric wide%d = many@event=%d@ / duration_time\n", $1, $1 }' >/tmp/many
pmetrics load /tmp/many >/dev/null || die "define many metrics"
pm_write selected "ipc,wide[0-9]*"
expect_steady system/wide1 1e6
mark_log
sim "many: register"
check "outgrowing a limit is logged" eventually logged "only what is unchanged"
expect_steady cpu1/ipc "1400 / 2100" 1% "what ran goes on"
expect_no_data system/wide1 "a metric whose boxes changed has no data"
expect_status wide1 "no-data*the machine has changed*"
pm_write enable 0
expect_eq "enable 0 works even so, and closes every event" "$(sim_sum open)" 0
finish
