#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Beside perf and the NMI watchdog, on the kernel's own x86 drivers.
# machines: qemu-zen3 qemu-icelake
# also: qemu-skylake qemu-alderlake
# needs: perf reader

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/drivers.sh"

# The two events that the manual promises, of which both can be constrained on Intel
expect_room_for_two()
{
	expect_eq "$1" "$(perf_least_share "$(general_events 2 0xd0)")" 100.00
}

held_exclusively()
{
	pmetrics doctor | sed -n 's/^warn *sharing *//p' | sort | xargs
}

perf stat -a -e "$(general_events "$(free_general)")" -o /dev/null sleep 600 2>/dev/null &
eventually pidof sleep >/dev/null
pm_load interval_ms=200 selected=upc
expect_state upc "*someone else was counting*" "perf stat -a has the counters at load"
killall sleep
wait $!
expect_state_soon upc "ok*" "within 5 s of its end, the plan has healed"
expect_steady cpu1/upc "1750 / 1050" 0.5%

pm_write selected default
expect_room_for_two "beside the default, perf stat counts two events all the time"
expect_eq "cycles and instructions among them" \
	"$(perf_least_share "$CORE/cpu-cycles/,$CORE/instructions/")" 100.00
if [ "$MACHINE" = qemu-zen3 ]; then
	share=$(perf_least_share "" 200)
	diag "plain perf stat counts each of its events for at least $share% of the time"
	check "plain perf stat has more than two events, and multiplexes them" between "$share" 10 60
	pm_write enable 0
	expect_eq "with enable 0 it has five counters" \
		"$(perf_least_share "$(general_events 5)")" 100.00
	pm_write enable 1
fi

pm_write selected default,cache,tlb,branch,cycles
expect_state l1d_miss "scaled: *"
expect_room_for_two "beside sets that rotate too"
expect_steady cpu1/branch_miss 2

echo 0 >"$WATCHDOG"
pm_write selected default,cycles,branch,tlb
case $MACHINE in
qemu-zen*) ;;
*)
	expect_state ipc "ok*" "events on fixed counters do not rotate"
	expect_steady cpu1/ipc "1400 / 2100" 0.2%
	;;
esac
echo 1 >"$WATCHDOG"
sleep 5
changed
expect_room_for_two "the reserve is free again 5 s after the watchdog is switched on"
expect_steady cpu1/cycles_user 70

case $MACHINE in
qemu-icelake | qemu-alderlake)
	pm_write define "metric slots = cpu@slots@ / duration_time / 1e6
		metric raw_slots = cpu@event=0,umask=4@u / duration_time / 1e6
		metric reference = ref\\-cycles / duration_time / 1e6"
	pm_write selected slots,raw_slots,reference,llc_miss
	expect_steady cpu1/slots 10500
	expect_steady cpu1/raw_slots "0.7 * 10500"
	expect_steady cpu1/reference 1100
	expect_match "an event keeps its name on its twin" "$(value metrics/reference/events)" "ref-cycles*"
	expect_eq "perf's top-down group counts beside slots" \
		"$(perf_least_share "{$CORE/slots/,$CORE/topdown-retiring/}")" 100.00
	;;
esac
offcore="holds one of the two offcore response MSRs"
case $MACHINE in
qemu-icelake)
	expect_eq "doctor lists what has no twin" "$(held_exclusively)" \
		"LLC-load-misses $offcore LLC-loads $offcore ref-cycles holds the one fixed counter that counts it"
	;;
qemu-alderlake)
	expect_eq "perf counts reference cycles beside ours" \
		"$(perf_least_share cpu_core/event=0,umask=3/u)" 100.00
	expect_eq "doctor lists what has no twin" "$(held_exclusively)" \
		"LLC-load-misses $offcore LLC-loads $offcore"
	;;
esac
pm_write selected default
expect_eq "the default holds nothing of the kind" "$(value exclusive)" ""
finish
