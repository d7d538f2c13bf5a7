#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A CPU whose timer cannot run shows no old value, and costs the others no history.
# machines: zen
# smp: 4,threads=2
# needs: perf

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/measure.sh"
need_sim

taskset -p 1 $$ >/dev/null
pm_load interval_ms=300 history=8 selected=ipc
wait_windows 8
# shellcheck disable=SC2016
taskset 2 sh -c 'echo "cpu: stall 6000 cpus=1" >"$1"' - "$SIM/control" &
sleep 2
expect_no_data cpu1/ipc "a window that is too old is not shown"
expect_status ipc "no-data: cpu1: *stale*"
expect_eq "a CPU that is ahead has not written over its history" \
	"$(past cpu0/ipc | awk '$6 > 0' | wc -l)" 8
wait
expect_becomes cpu1/ipc "1400 / 2100" 1% "afterwards it goes on"
finish
