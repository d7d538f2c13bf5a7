#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# interval_ms, cpus, reserve, enable and generation.
# machines: nopmu board
# needs: perf
# kernels: 6.1 6.12

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/measure.sh"
need "two CPUs" grep -q '^cpu1 ' /proc/stat

pm_load selected=seconds,cpu_seconds \
	'define=metric seconds = duration_time; metric cpu_seconds = cpu_time'
online=$(value cpus)

for bad in 9 60001 0 -100 100ms 1.5 "" 4294967396; do
	expect_refused interval_ms "$bad" "interval_ms must be *, not '$bad'" "interval_ms refuses '$bad'"
done
expect_match "the error gives the range" "$(value last_error)" "*10*60000*"
expect_eq "and the interval stays" "$(value interval_ms)" 1000
pm_write interval_ms 60000
check "the first window of a long interval is short" between "$(value cpu0/seconds)" 0.001 30
pm_write interval_ms 10
check "the least interval works" within_windows value_is cpu0/seconds 0.01 20%
pm_write interval_ms 200
check "a window lasts the interval" within_windows value_is cpu0/seconds 0.2 5%
expect_steady_count system/seconds 1 0.1% "duration_time is not summed over CPUs"

pm_write cpus 0-1
expect_steady_count system/cpu_seconds 2 0.1% "cpu_time is"
pm_write cpus 1
expect_eq "cpus reads back" "$(value cpus)" 1
expect_no_data cpu0/seconds "a CPU outside it has no data"
expect_steady_count system/cpu_seconds 1 0.1% "and is left out of wider scopes"
for bad in 1-0 one 0-99999; do
	expect_refused cpus $bad "cpus must be *, not '$bad'" "cpus refuses '$bad'"
done
expect_eq "and stays" "$(value cpus)" 1
pm_write cpus "$online"
check "a CPU that returns has a value at once" has_value cpu0/seconds

pm_write reserve 3
expect_refused reserve -1 "reserve must be *" "reserve refuses -1"
expect_eq "reserve reads back" "$(value reserve)" 3

windows=$(await "$PM/generation" 30000 | xargs)
check "poll() wakes for a new generation" [ "${windows#* }" -gt "${windows% *}" ]

expect_refused enable maybe "enable must be *" "enable refuses a word"
pm_write enable 0
expect_no_data cpu0/seconds "enable 0 withdraws the values"
expect_status seconds "idle*"
stopped=$(value generation)
sleep 0.6
expect_eq "generation stands still" "$(value generation)" "$stopped"
expect_eq "poll() sleeps" "$(await "$PM/generation" 500)" "$stopped"
pm_write enable 1
check "enable 1 gives a value at once" has_value cpu0/seconds
check "generation goes on from where it was" [ "$(value generation)" -gt "$stopped" ]
finish
