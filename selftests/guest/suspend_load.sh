#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A load that overlaps the start of a suspend leaves no event on a reset counter.
# machines: plain
# kernels: 6.1 6.12

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/measure.sh"
need_sim
need "CONFIG_PM_DEBUG" [ -e /sys/power/pm_test ]

PACK=/lib/firmware/pmetrics/long.metrics

load()
{
	pm_load interval_ms=100 history=600 selected=busy_ghz \
		"define=metric busy_ghz = busy@event=1@ / duration_time / 1e9" "$@"
}

is_suspending()
{
	dmesg | grep -q "holding up a suspend"
}

is_loading()
{
	grep -q pmetrics /sys/devices/system/cpu/hotplug/states
}

expect_counting()
{
	eventually has_value package0/busy_ghz
	wait_windows 2
	expect_steady package0/busy_ghz 1 1% "$1"
	expect_eq "and no window shows a reset counter" \
		"$(past package0/busy_ghz | awk '$2 != "-" { n++; if ($2 > 10 || $2 < 0.1) print }
			END { if (!n) print "no values" }')" ""
	pm_unload
}

echo 0 >/sys/module/suspend/parameters/pm_test_delay
echo devices >/sys/power/pm_test

sim "slow_suspend 2000"
echo freeze >/sys/power/state &
eventually is_suspending || die "begin to suspend"
load
wait $! || die "suspend"
expect_counting "it counts if the load began after a suspend was announced"
sim "slow_suspend 0"

# Parsing these keeps the load busy while the suspend is announced.
mkdir -p "${PACK%/*}"
seq 20000 | sed 's/.*/metric filler& = cycles + & * instructions/' >$PACK
load load=long,long,long,long &
until is_loading; do
	kill -0 $! || die "begin to load"
done
# The suspend is refused during the moment in which pmetrics asks to be told of it.
eventually sh -c 'echo freeze >/sys/power/state' || die "suspend"
wait $! || die "load"
expect_counting "it counts if a suspend was announced in mid-load"

rm $PACK
echo none >/sys/power/pm_test
finish
