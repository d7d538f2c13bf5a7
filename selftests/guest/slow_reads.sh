#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Counters that take longer to read than the interval do not keep a CPU in its timer.
# machines: plain
# kernels: debug

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/load.sh"

pm_load interval_ms=10 cpus=0,2 selected=m \
	"define=metric m = 0$(seq 30 | sed 's/.*/+busy@event=&@/' | tr -d '\n')"
sim "busy: read_cost 1500"
wait_windows 100
measure_cpu0 20
# shellcheck disable=SC2154
check "the timer leaves half of the CPU: it has $timer_percent%" [ "$timer_percent" -le 50 ]
expect_state m '*the work of a sample outlasts the window' "status says so"

sim "busy: read_cost 0"
pm_write interval_ms 500
expect_state m ok "and is ok once they are quick again"
finish
