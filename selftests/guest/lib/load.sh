# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# What the timer costs. Needs debugfs.

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/measure.sh"

COST=/sys/kernel/debug/pmetrics/cost

# Seconds since boot, seconds that cpu0 spent in the timer, and seconds that it was idle
cpu0_times()
{
	awk 'FILENAME ~ /uptime/ { now = $1 }
	     FILENAME ~ /cost/ && $1 == 0 { timer = $5 / 1e9 }
	     $1 == "cpu0" { idle = $5 / 100 }
	     END { print now, timer, idle }' /proc/uptime $COST /proc/stat
}

# measure_cpu0 WINDOWS: sets timer_percent and idle_percent, over at least a second
# shellcheck disable=SC2034,SC2046
measure_cpu0()
{
	local last=$(($(cat "$PM/generation") + $1))

	set -- $(cpu0_times)
	sleep 1
	until generation_reached $last; do
		sleep 1
	done
	set -- "$@" $(cpu0_times)
	timer_percent=$(calc "int(100 * ($5 - $2) / ($4 - $1))")
	idle_percent=$(calc "int(100 * ($6 - $3) / ($4 - $1))")
}
