#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Suspend resets the counters, and no value or alarm shows it.
# machines: zen
# smp: 4,threads=2
# needs: perf
# kernels: 6.1 6.12

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/measure.sh"
need_sim
need "CONFIG_PM_DEBUG" [ -e /sys/power/pm_test ]

# The kernel goes down to the given level, waits, and comes back by itself.
suspend_to()
{
	changed
	echo "$1" >/sys/power/pm_test
	echo "$2" >/sys/power/state || die "suspend to $2"
	echo none >/sys/power/pm_test
}

echo 1 >/sys/module/suspend/parameters/pm_test_delay
pm_load interval_ms=200 history=600 selected=ghz,l3_accesses \
	"define=alarm absurd = ghz > 20 | ghz < 0.2"
wait_windows 2
open=$(sim_sum open) || die "count the open events"

for how in "devices freeze" "core mem"; do
	# shellcheck disable=SC2086
	suspend_to $how
	check "values return after ${how#* }" eventually has_value cpu0/ghz
	expect_steady cpu0/ghz 2 1% "on the boot CPU"
	expect_steady cpu3/ghz 2.3 1% "on another"
	expect_steady system/l3_accesses 2e8 1% "and on an uncore"
done
expect_eq "no window across a suspend has a value" \
	"$(past cpu0/ghz | awk '$2 != "-" { n++; if ($2 > 20 || $2 < 0.2) print }
		END { if (!n) print "no values" }')" ""
expect_eq "no alarm was raised" "$(value alarms/absurd/count)" 0
expect_output "no event has leaked" "$open" sim_sum open
finish
