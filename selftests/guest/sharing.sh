#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Other users of the PMU keep their counters, and we survive theirs.
# machines: zen
# smp: 4,threads=2
# needs: perf
# kernels: 6.1 6.12

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/measure.sh"
need_sim

sim "cpu: watchdog off"
text=
for n in 1 2 3 4 5 6 7 8 9; do
	sim "cpu: rate 0x1$n ${n}00M"
	text="$text metric e$n = cpu@event=0x1$n@ / duration_time / 1e8;"
done
pm_load interval_ms=200 'selected=e[1-9]' "define=$text"
wait_windows 1
sim clear
for n in 1 2 3 4 5 6 7 8 9; do
	expect_steady cpu1/e$n $n 1% "event $n of nine is right"
done
expect_state e9 "scaled: cpu*%*"
wait_windows 2
expect_eq "we hold four of the six counters" "$(sim_max most_held cpu)" 4
expect_eq "none of ours is pinned" "$(awk 'NR > 1 { print $6 }' "$SIM/events" | sort -u)" 0
expect_eq "perf stat counts all the time" "$(perf_shares spin user 500)" "100.00 100.00"
expect_eq "perf's multiplexing timer has not run" "$(sim_sum rotations) $(sim_sum refusals)" "0 0"

pm_write reserve 5
sim clear
expect_steady cpu1/e9 9 1% "one counter is enough"
expect_eq "and with reserve 5 we hold one" "$(sim_max most_held cpu)" 1
pm_write reserve 6
expect_status e1 "*reserve*" "with none left, the status names reserve"
expect_eq "and we hold none" "$(sim_sum held cpu)" 0
pm_write reserve 2
pm_write enable 0
expect_eq "enable 0 gives everything back" "$(sim_sum open)" 0
pm_unload

pm_load interval_ms=100 selected=upc_thread,ipc history=600
sim "cpu: pin 0xc3 4 cpus=1"
expect_state upc_thread "[se][cs][at]*: cpu1: *" "four pinned events leave us short"
expect_steady cpu1/upc_thread "1750 / 2100" 2% "the value is still right"
sim "cpu: pin 0xc3 2 cpus=1"
check "six leave no data" eventually has_no_data cpu1/upc_thread
check "nor for the system" eventually has_no_data system/upc_thread
check "other CPUs have values" eventually has_value cpu0/upc_thread
sim unpin
expect_state upc_thread ok "coverage is full once they have gone"
expect_steady cpu1/upc_thread "1750 / 2100"
expect_eq "no window was far off" "$(strays cpu1/upc_thread "$(calc 1750/2100)" 50)" ""
finish
