#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Events as people write them for perf: raw codes, bare aliases, core types and tracepoints.
# machines: icelake
# needs: reader
# also: 6.1

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/cgroups.sh"
need_sim

# rate NAME EVENT: defines a metric of its count in a nanosecond
rate()
{
	pm_write define "metric $1 = $2 / duration_time / 1e9"
}

sim_switch alderlake
sim "cpu_core: rate 0xc0 3G" "cpu_core: rate 0x3c 1500M" "cpu_core: rate 0x01c2 700M" \
	"cpu_atom: rate 0x3c 500M" "msr: rate 2 800M"
pm_load cpuid=GenuineIntel-6-97-2 interval_ms=100 history=200 gid=1000 selected=

rate raw r01c2
rate raw_hex r0x1c2
rate inside 'cpu_core@instructions:u@'
rate outside 'cpu_core@instructions@u'
rate alias mperf
rate joules 'energy\-pkg / 4294967296 * 1e9'
rate labelled 'software@cpu\-clock\,name\=x@'
rate limited 'msr@tsc\,cpu\=cpu_atom@'
pm_write selected raw,raw_hex,inside,outside,alias,joules,labelled,limited
expect_steady cpu0/raw 0.7
expect_steady cpu0/raw_hex 0.7
expect_steady cpu0/inside "$(value cpu0/outside)" 1% "a modifier inside the marks is one after them"
check "and leaves the kernel out" between "$(value cpu0/inside)" 0.1 2.9
expect_steady cpu0/alias 0.8
expect_steady system/joules "2 * 100" 1% "a bare alias may be an uncore's"
expect_steady cpu0/labelled 1 2%
expect_steady system/limited 4 1% "cpu= keeps an event to one kind of core"
expect_files "and from the other" cpu2/limited !cpu0/limited

expect_refused define "metric m = mperg" "*unknown name 'mperg'*" "no PMU has the alias"
expect_refused define "metric m = read" "*unknown name 'read'*" "a word is no raw code"
expect_refused define "metric m = window" "*unknown name 'window'*"
expect_refused define "metric m = cycles:x" "*modifier 'x' is not supported*"
expect_refused define "metric m = cpu@cycles:p@" "*needs sampling*"
pm_write define "event mperf = msr/tsc/; metric r01c2 = 2e8 * duration_time"
expect_steady cpu0/alias 2 1% "a defined name comes before an alias"
expect_steady cpu0/raw 0.2 1% "and before a raw code"

rate on_one 'msr@tsc\,cpu\=3@'
rate on_two 'cycles@cpu=0,cpu=2@'
rate on_none 'msr@tsc,cpu=4000@'
rate shared 'power@energy\-pkg,cpu=0@'
pm_write define "metric share = cpu@cycles,cpu=1@ / cycles; metric clock = cpu\-clock@cpu=1@ / 1e9 / duration_time
metric sources = aggr_nr(msr@tsc,cpu=1@); alarm most = share > 0.9"
pm_write define "event first = cycles/cpu=0/; metric moved = first@cpu=2@ / duration_time / 1e9
metric crossed = cpu_atom@cycles,cpu=0@ / cycles; scope all_tasks = cgroup /
for pmu=cpu_atom; metric astray = cycles@cpu=0@ / cycles"
pm_write selected moved,crossed,astray,on_one,on_two,on_none,shared,share,clock,sources
expect_steady system/on_one 2 1% "cpu= keeps an event to one CPU"
expect_steady system/on_two 2 1% "or to several, of either kind"
expect_steady system/share "1500 / 4000" 1% "and the same event counts elsewhere as before"
expect_steady system/clock 1 1% "a software event too"
expect_status sources "unavailable: aggr_nr(*) is not known*"
expect_files "such a metric is only where one of them is" cpu3/on_one !cpu2/on_one !cpu0/share
expect_output "and so is its alarm" cpu1 value alarms/most/raised
expect_steady system/moved 0.5 1% "a defined event's CPUs can be replaced"
expect_files "a CPU whose kind does not count it gives no 0, nor do tasks" !system/crossed \
	!system/astray !scopes/all_tasks/share
expect_status on_none "unavailable: *there is no CPU 4000*"
expect_status shared "unavailable: cpu= cannot limit *, which CPUs share*"
measure -a -e msr/tsc,cpu=3/ -M share -- sleep 0.3
expect_near "stat takes it" "$(field system share)" 0.375 1%
measure -a -e msr/tsc,cpu=3/,msr/tsc/ -- sleep 0.3
expect_near "and counts one CPU of four" "$(awk -F, 'NR > 1 { count[NR] = $(NF - 5) }
	END { print count[2] / count[3] }' /tmp/stat)" 0.25 1%
pm_write cpus 0-2
expect_status on_one "unavailable: *names a CPU that is offline, or not sampled*" "a CPU that is left out gives no 0"
pm_write cpus 0-3
pm_write undefine most,all_tasks

pm_write define "metric big = cpu_core@cycles@ / cycles
metric both = (cpu_core@cycles@ + 2 * cpu_atom@cycles@) / cycles
metric big_ghz = cpu_core@cycles@ / cpu_time / 1e9; metric has = has_event(cpu_core@cycles@)
metric broken = cpu_core@no_such@ / cycles; scope little = cpus 2-3; scope web = cgroup /web
for pmu=cpu_*; metric strict = cpu_core@cycles@ / cycles"
pm_write selected big,both,big_ghz,has,broken,strict
expect_steady system/big "1500 / 2000" 1% "an event of one core type counts 0 on the other"
expect_steady cpu0/big 1
expect_steady system/both "(1500 + 2 * 500) / 2000"
expect_files "such a metric is only where that core is" !cpu2/big !scopes/little/big !cpu0/both \
	!system/broken
expect_steady system/big_ghz 1.5 1% "CPUs that count none of it add no time"
expect_eq "has_event tells the two apart" "$(value cpu0/has) $(value cpu2/has)" "1.000000 0.000000"
expect_steady system/strict 1 1% "under 'for pmu=' the other type is left out"

pm_write define 'metric a_box = cpu_core@cycles@ / source_count(cpu_core@cycles@) / cpu_time / 1e9
metric unnamed = cpu@event=0x3c,name@ / cycles'
pm_write selected +a_box,+unnamed
expect_steady system/a_box 1.5 1% "source_count() of one core type is as it was"
expect_steady system/unnamed 1 1% "and so is a name with no value"
measure -M limited -- sleep 0.1
expect_match "cpu= is not guessed at for a command" "$(tail -n 1 /tmp/stat)" "*,limited,,*unavailable*"

pm_write define "alarm small = big < 0.5; alarm large = big > 0.5"
expect_output "an alarm watches only the CPUs that have the metric" "cpu0 cpu1" \
	value alarms/large/raised
expect_eq "and is raised on no other" "$(value alarms/small/raised)" ""

measure -a -e 'r0x1c2,cpu_core/instructions:u/,aperf,software/cpu-clock,name=x/' -M big -- sleep 0.3
expect_near "stat takes them too" "$(field system big)" 0.75 1%
expect_eq "each with a count" "$(grep -c ',[1-9][0-9]\{6,\}\.[0-9]*,' /tmp/stat)" 4

# Nothing else in the guest calls sync().
pm_write define "metric syncs = syscalls:sys_enter_sync
metric per_sync = d_ratio(cycles, syscalls:sys_enter_sync); metric late = probes:by_hand"
pm_write selected syncs,per_sync,late
mkdir "$CG/web"
begin_totals
for _ in 1 2 3; do
	sync
	within web sync
done
end_totals
expect_eq "a tracepoint is counted" "$(total system/syncs) $(total scopes/web/syncs)" "6 3"
check "and can divide a count of the PMU's" between "$(total system/per_sync)" 1e7 1e11
expect_match "its values are root's alone" "$(run_as 1000 1000 - cat "$PM/system/syncs" 2>&1)" \
	"*Permission denied"
expect_eq "in the snapshot too" \
	"$(run_as 1000 1000 - records "$PM/snapshot" | grep -c '^system/syncs [0-9]')" 0
measure -e syscalls:sys_enter_sync -- sh -c 'sync; sync'
expect_match "stat counts one for a command" "$(tail -n 1 /tmp/stat)" "*,2.000000,*"

expect_status late "unavailable: there is no tracepoint probes:by_hand now"
echo "p:probes/by_hand ksys_sync" >/sys/kernel/tracing/kprobe_events
expect_state_soon late ok "a tracepoint binds late"
pm_write define "metric ours = pmetrics:pmetrics_value"
expect_status ours "unavailable: there is no tracepoint*" "ours would keep the module loaded"
pm_unload
check "a tracepoint is let go" sh -c "echo >/sys/kernel/tracing/kprobe_events"
finish
