#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Windows keep coming while a SCHED_FIFO task owns a CPU.
# machines: zen
# smp: 2
# kernels: 6.1 6.12

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/measure.sh"
need_sim

THROTTLE=/proc/sys/kernel/sched_rt_runtime_us
# From Linux 6.12 this, and not the throttle, keeps some time for ordinary tasks.
SERVER=/sys/kernel/debug/sched/fair_server/cpu1/runtime

hog_runs()
{
	[ "$(cut -d ' ' -f 41 "/proc/$hog/stat")" = 1 ]
}

start_hog()
{
	taskset 2 spin fifo 200000 &
	hog=$!
	eventually hog_runs || die "start a real-time task"
}

restore()
{
	kill "$hog"
	[ ! "$server" ] || echo "$server" >$SERVER
	echo "$throttle" >$THROTTLE
	wait
}

throttle=$(cat $THROTTLE) server=$(cat $SERVER 2>/dev/null)
trap restore EXIT
echo -1 >$THROTTLE
[ ! "$server" ] || echo 0 >$SERVER || die "turn the fair server off"
taskset -p 1 $$ >/dev/null
# On PREEMPT_RT the console's interrupt is a thread, which the task would starve.
for irq in /proc/irq/*/smp_affinity; do
	echo 1 >"$irq"
done 2>/dev/null

pm_load interval_ms=200
start_hog
wait_windows 3
sim "cpu: rate 0xc1 4200M cpus=1"
expect_steady cpu1/upc 2 1% "its CPU's value follows a change"
expect_steady system/upc "5700 / 4100" 1% "so does the system's"
expect_state upc ok
check "the task still runs" hog_runs
kill $hog
wait

pm_write interval_ms 500
pm_write selected upc,branch,cache
start_hog
wait_windows 2
records "$PM/snapshot" | grep ^cpu1/ >/tmp/values
check "a starved CPU goes on counting one set" grep -q ' [0-9.]* ok 100' /tmp/values
check "and has no data for the others" grep -q ' no-data ' /tmp/values
expect_steady cpu0/upc 0.75 1% "the other CPU goes on rotating"
if matches "$(uname -v)" '*PREEMPT_RT*'; then
	# There perf waits for RCU to release an event, and the task starves RCU's threads.
	echo default >"$PM/selected" &
else
	check "a write does not wait for the starved CPU" \
		timeout 20 sh -c "echo default >$PM/selected"
fi
expect_steady cpu1/ghz 2.1 1% "it takes effect there"
check "the task still runs" hog_runs
finish
