#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# When alarms are raised and cleared, in which scopes, and what they outlast.
# machines: icelake
# needs: perf

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/alarm.sh"
need_sim

# A letter for each of two alarms: R while it is raised.
states()
{
	local alarm

	for alarm in high plain; do
		raised_in $alarm "" && printf . || printf R
	done
}

prepare_feed
pm_load interval_ms=50 history=2000 selected=ghz "define=$FED
alarm high = level > 10; clear level < 8; windows 2
alarm plain = level > 10
alarm wide = level > 10; clear level < 8; windows 2; scope system"
expect_files "what an alarm names is measured" cpu0/level system/level '!cpu0/high'
expect_eq "a quiet alarm reads as an empty line" "$(wc -c <"$PM/alarms/high/raised")" 1
trace_on pmetrics_alarm

seen=
for level in 9 11 9 11 12 9 7 7; do
	feed 1 $level
	seen="$seen $(states)"
done
expect_eq "the values were fed" "$(past cpu1/level | awk '$2 != "-" { printf " %d", $2 }')" \
	" 9 11 9 11 12 9 7 7"
expect_eq "two windows raise and two clear; by default one does, as the formula turns" \
	"$seen" " .. .R .. .R RR R. R. .."
# shellcheck disable=SC2046
set -- $(windows_of cpu1/level)
check "windows with no data lay between, and did neither" [ $(($8 - $1)) -gt 7 ]
for scope in "cpu1 alarm=high" "system alarm=wide"; do
	eventually traced "scope=$scope state=cleared window=*"
	expect_eq "$scope: raised at the fifth, cleared at the eighth" \
		"$(sed -n "s/.*scope=$scope state=//p" "$TRACING/trace" | xargs)" \
		"raised window=$5 cleared window=$8"
done
trace_off
expect_eq "count says how often" "$(value alarms/high/count) $(value alarms/plain/count)" "1 2"

feed 1,3 11
pm_write selected +ipc
feed 1,3 11
expect_raised "a streak outlasts a change of plan, on each CPU" high "cpu1 cpu3"
pm_write interval_ms 60
pm_write define "metric unrelated = 1"
pm_write enable 0
expect_match "with sampling off it is idle" "$(value alarms/high/status)" "idle*"
pm_write enable 1
set_online 3 0
set_online 3 1
settle
expect_eq "it stays raised through changes, a pause and hotplug" \
	"$(value alarms/high/raised) $(value alarms/high/count)" "cpu1 cpu3 3"
feed 1 7 7
expect_raised "each CPU clears by itself" high cpu3

expect_refused undefine level "*level*" "what it names cannot be undefined"
pm_write define "alarm high = level > 11.5"
expect_eq "a redefinition starts it afresh" \
	"$(value alarms/high/raised)/$(value alarms/high/count)" /0
pm_write undefine "high plain wide"
expect_files "undefining ends the measuring" '!alarms/high' '!cpu0/level'

# cpuN has an IPC of 0.6, 0.667, 0.727 and 0.783; their packages 0.634 and 0.756; all 0.698.
# Each package receives 12,800 MB/s.
pm_write interval_ms 100
pm_write define "alarm per_cpu = ipc > 0.7; windows 2
alarm per_core = ipc > 0.7; windows 2; scope core
alarm per_die = ipc < 0.7; windows 2; scope die
alarm per_package = ipc > 0.7; windows 2; scope package
alarm whole = ipc > 0.65 & ipc < 0.72; windows 2; scope system
alarm link = upi_bw_read > 10000 & upi_bw_read < 15000; windows 2
alarm mixed = upi_bw_read > 10000 & ipc > 0.7; windows 2
alarm events = instructions / cycles < 0.63; windows 2
alarm misplaced = upi_bw_read > 0; scope cpu
alarm absent = l3_accesses > 0"
expect_raised "an alarm is per CPU" per_cpu "cpu2 cpu3"
expect_raised "or per core" per_core core1
expect_raised "per die" per_die die0
expect_raised "per package" per_package package1
expect_raised "or for the system" whole system
expect_raised "with an uncore event it is per package, and sees the unit" link "package0 package1"
expect_raised "it may mix core and uncore" mixed package1
expect_raised "or name events" events cpu0
expect_match "a scope that is too narrow is explained" "$(value alarms/misplaced/status)" \
	"unavailable: *scope cpu"
expect_match "so is a missing event" "$(value alarms/absent/status)" "unavailable: ?*"
expect_eq "neither is raised" "$(value alarms/misplaced/count) $(value alarms/absent/count)" "0 0"

need "CONFIG_PM_DEBUG" [ -e /sys/power/pm_test ]
# The simulator's counters leap by nearly 2^48 at a suspend, and then stop.
pm_write define "alarm leap = ghz > 200 | ghz < 0.01
alarm wide_leap = upi_bw_read > 1e6 | upi_bw_read < 1"
settle
before=$(windows_of cpu0/ghz | tail -n 1)
echo 1 >/sys/module/suspend/parameters/pm_test_delay
echo devices >/sys/power/pm_test
echo freeze >/sys/power/state || die "suspend"
echo none >/sys/power/pm_test
wait_windows 4
expect_eq "a suspend raises no alarm" "$(value alarms/leap/count) $(value alarms/wide_leap/count)" \
	"0 0"
expect_eq "and clears none" "$(value alarms/per_cpu/raised)" "cpu2 cpu3"
expect_eq "the history outlasts it" "$(windows_of cpu0/ghz | grep -cx "$before")" 1
sim "cpu: rate 0x3c 0 cpus=0"
expect_raised "alarms work afterwards" leap cpu0
finish
