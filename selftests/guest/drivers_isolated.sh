#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Intel's driver interrupts every CPU for its first event and its last. With the
# watchdog off those are ours, and an isolated CPU must feel each only once.
# machines: qemu-icelake
# cmdline: isolcpus=3 nohz_full=3 nmi_watchdog=0
# needs: perf

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/drivers.sh"

# count COMMAND...: how many interrupts other CPUs send cpu3 while it runs, in $felt
count()
{
	felt=$(interrupts 3 CAL TLB RES)
	"$@"
	felt=$(($(interrupts 3 CAL TLB RES) - felt))
}

# The loader frees a module's init text from a work item, which interrupts every CPU too.
load_and_rest()
{
	pm_load "$@"
	sleep 1
}

plan_again_and_again()
{
	pm_write selected default,cycles,ilp,mlp,cache,tlb
	pm_write reserve 1
	pm_write selected power
	pm_write selected default,branch
	pm_write reserve 2
	sleep 5
}

# The kernel stops every CPU once, to change its clock, a second after boot.
eventually grep -qx tsc /sys/devices/system/clocksource/clocksource0/current_clocksource

count load_and_rest enable=0
loader=$felt
count pm_write enable 1
first=$felt
count pm_write enable 0
last=$felt
pm_unload

# The floor is what the kernel does for one event of anyone's: here, the watchdog's.
echo 0 >/proc/sys/kernel/watchdog_cpumask
count sh -c "echo 1 >$WATCHDOG"
opening=$felt
count sh -c "echo 0 >$WATCHDOG"
diag "interrupts: the module loader $loader; the driver's first event $opening, its last $felt"
diag "interrupts: enable 1 $first, enable 0 $last"
check "the loader has few call sites to patch" [ "$loader" -le 64 ]
check "the driver does interrupt it" [ "$opening" -gt 0 ]
check "starting costs what one event does" [ "$first" -le "$opening" ]
check "so does stopping" [ "$last" -le "$felt" ]

# How often the loader flushes every TLB depends on what was freed before it, so this goes by
# the functions that are called. One flush of a range is the loader's too, for those areas.
cd /sys/kernel/tracing || die "trace"
echo 8 >tracing_cpumask
echo 1 >events/csd/csd_function_entry/enable
load_and_rest interval_ms=200
echo 0 >events/csd/csd_function_entry/enable
felt=$(grep func= trace | grep -vc 'func=do_sync_core\|func=do_flush_tlb_all')
cd /
check "a load costs that and the loader's" between "$felt" 1 $((opening + 1))
count plan_again_and_again
expect_eq "selecting and planning cost nothing" "$felt" 0
expect_steady cpu1/branch_miss 2

pm_write selected ipc
pm_write cpus 3
expect_steady cpu3/ipc "1800 / 2300"
count pm_write define "metric unselected = cycles:u"
expect_eq "once it is sampled, a change that does not concern it costs nothing" "$felt" 0
finish
