#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The sched metrics agree with the kernel's own statistics.
# machines: nopmu board
# needs: perf
# kernels: 6.1 6.12

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/measure.sh"

# The events in all the windows of the history: each rate, times its window's length.
total()
{
	records "$PM/history" |
		awk -v file="^cpu[0-9]+/$1\$" '$1 ~ file { sum += $2 * $7 / 1e6 } END { print sum }'
}

switches()
{
	awk '$1 == "ctxt" { print $2 }' /proc/stat
}

faults()
{
	awk '$1 == "pgfault" { print $2 }' /proc/vmstat
}

pm_load selected=sched interval_ms=100 history=600
switches=$(switches) faults=$(faults)
for _ in $(seq 150); do
	/bin/sh -c :
done
wait_windows 2
switches=$(($(switches) - switches)) faults=$(($(faults) - faults))
pm_write enable 0

# The two are not read at the same moment, and vmstat also counts the kernel's own faults.
expect_near "context_switches agrees with /proc/stat" "$(total context_switches)" $switches 25%
expect_near "page_faults agrees with /proc/vmstat" "$(total page_faults)" $faults 25%
finish
