#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# An isolated CPU is left alone; once sampled, it gets one interrupt a window.
# machines: icelake
# smp: 2
# cmdline: isolcpus=1 nohz_full=1

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/measure.sh"
need_sim

TRACE=/sys/kernel/tracing

# trace COMMAND...: record what runs in cpu1's timers, workers and cross-CPU calls
trace()
{
	: >$TRACE/trace
	echo 1 >$TRACE/tracing_on
	"$@"
	echo 0 >$TRACE/tracing_on
	cat $TRACE/per_cpu/cpu1/trace >/tmp/trace
}

# traced EVENT: how often it ran a function of pmetrics or of perf
traced()
{
	grep -cE "$1.*(\[pmetrics\]|perf_|remote_function)" /tmp/trace
}

use_it()
{
	pm_load interval_ms=100 selected=cycles,ilp,mlp,default
	for _ in $(seq 500); do
		has_value system/upc
		has_value cpu1/upc
	done
	cat "$PM/snapshot" "$PM/metrics/upc/status" >/dev/null
	pm_write reserve 1
	pm_write reserve 2
	wait_windows 3
}

echo 2 >$TRACE/tracing_cpumask
for event in timer/hrtimer_expire_entry workqueue/workqueue_execute_start csd/csd_function_entry; do
	echo 1 >$TRACE/events/$event/enable || die "trace $event"
done

trace use_it
expect_eq "it is not in cpus" "$(value cpus)" 0
expect_eq "loading, writing and 1000 reads run nothing on it" "$(traced .)" 0
expect_eq "no event is opened on it" "$(sim_sum opens '.*' 1)" 0
expect_no_data cpu1/upc
expect_steady system/ipc 0.6 1% "the system leaves it out"

trace pm_write cpus 0-1
check "the trace does show a call that runs on it" [ "$(traced csd_)" -gt 0 ]
wait_windows 2
sim clear
windows=$(value generation)
trace wait_windows 10
windows=$(($(value generation) - windows))
check "once sampled, it gets a timer interrupt a window" \
	between "$(traced hrtimer_expire_entry)" 1 $((windows + 1))
expect_eq "no worker and no cross-CPU call" "$(traced workqueue_) $(traced csd_)" "0 0"
expect_eq "its counters stay as they are" "$(sim_sum adds cpu 1)" 0
check "while the other CPU's rotate" [ "$(sim_sum adds cpu 0)" -gt 0 ]
records "$PM/snapshot" | grep '^cpu1/' >/tmp/values
check "the first set has values" grep -qE '/(upc|mlp|cycles_user|ilp_inst_ret_1) [0-9.]* ok' /tmp/values
check "the others have none" grep -q ' no-data ' /tmp/values
finish
