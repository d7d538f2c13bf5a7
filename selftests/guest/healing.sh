#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# A plan that other users or a failed open made poorer heals by itself, with no
# write, and runs no trial until they have changed.
# machines: icelake
# needs: perf
# also: 6.1

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/measure.sh"
need_sim

# rival PMU COUNT PERF_ARGUMENTS...: start a perf stat that holds that many counters
rival()
{
	local pmu="$1" count="$2"

	shift 2
	perf stat "$@" -o /dev/null sleep 600 2>/dev/null &
	rival=$!
	eventually holds "$pmu" "$count" || die "start perf stat"
}

holds()
{
	[ "$(sim_sum held "$1" 0)" -ge "$2" ]
}

end_rival()
{
	killall sleep
	wait $rival
	changed
}

# no_trials NAME PMU: over two rechecks, no event is opened
no_trials()
{
	sim clear
	sleep 4.5
	expect_eq "$1" "$(sim_sum opens "$2")" 0
}

EIGHT=r91,r92,r93,r94,r95,r96,r97,r98

rival cpu 8 -a -e $EIGHT
pm_load interval_ms=100 selected=upc
expect_state upc "*someone else was counting*" "perf stat -a leaves too little at load"
no_trials "it is not evicted again while it runs" cpu
end_rival
expect_state_soon upc ok "the plan heals when it ends"
expect_steady cpu1/upc "1750 / 1050"

rival cpu 6 -a -e r91,r92,r93,r94
pm_write selected cycles
expect_state cycles_user "*someone else was counting*" "a write beside it gets less"
end_rival
expect_state_soon cycles_user ok "and heals too"
expect_steady cpu1/cycles_user 70

rival cpu 4 -a -e r91,r92
no_trials "a user that is in no plan's way brings no trial" cpu
end_rival
no_trials "nor does its end" cpu
pm_unload

rival cpu 8 -C 0 -e $EIGHT
pm_load interval_ms=100 selected=upc
expect_steady cpu1/upc "1750 / 1050" 1% "a user of one CPU does not decide the plan of the others"
end_rival

sim "cpu: pin 0x91 7"
expect_state_soon upc "no-data: *reserve 2 leaves no counter*" \
	"pinned events that come later do not eat into the reserve"
sim unpin
expect_state_soon upc ok "and we come back when they go"
pm_unload

rival uncore_upi_0 4 -a -e upi/event=11/D,upi/event=12/D,upi/event=13/D,upi/event=14/D
pm_load interval_ms=100 selected=upi_bw
expect_state upi_bw_read "no-data: *someone else was counting*" "an uncore PMU can be full too"
no_trials "its user is left alone" 'uncore_upi.*'
end_rival
expect_state_soon upi_bw_read ok "and it heals likewise"
expect_steady system/upi_bw_read 25600
expect_output "after which only what counts is open on it" 4 sim_sum open uncore_upi_0
pm_unload

# EBUSY and EINVAL, for a raw event and for the generic "instructions"
for fault in "upc 0x02c2 16" "upc 0x02c2 22" "ipc 0xc0 16" "ipc 0xc0 22"; do
	# shellcheck disable=SC2086
	set -- $fault
	sim "cpu: fail_open $2 $3"
	pm_load interval_ms=100 "selected=$1,has" "define=metric has = has_event(instructions)"
	expect_status "$1" "unavailable: *cannot count*" "$1 is refused with error $3"
	[ "$3" = 22 ] || expect_value cpu0/has 1 0 "has_event() does not take that for a no"
	sim "cpu: fail_open $2 0"
	expect_state_soon "$1" ok "and is measured once the driver relents"
	pm_unload
done

sim "cpu: fail_open 0x02c2 5 cpus=2"
pm_load interval_ms=100 selected=upc
expect_state upc "no-data: cpu2: *could not be opened*" "one CPU's counter fails to open"
sim clear "cpu: fail_open 0x02c2 0"
expect_state_soon upc ok "it is tried again"
expect_steady cpu2/upc "2000 / 1100"
expect_eq "and the other CPUs keep theirs" "$(sim_sum opens cpu 1)" 0
finish
