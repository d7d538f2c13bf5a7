#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# History and alarms go on while real-time tasks hold every CPU.
# machines: icelake
# kernels: 6.1 6.12
# needs: perf

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/alarm.sh"
need_sim

INTERVAL_MS=250
THROTTLE=/proc/sys/kernel/sched_rt_runtime_us
# From 6.12 on, this gives ordinary tasks a share even with throttling off.
FAIR_SERVERS=/sys/kernel/debug/sched/fair_server

set_fair_share()
{
	local file

	for file in "$FAIR_SERVERS"/cpu*/runtime; do
		[ ! -e "$file" ] || echo "$1" >"$file"
	done
}

is_real_time()
{
	[ "$(cut -d ' ' -f 41 "/proc/$1/stat")" = 1 ]
}

# trace_time PATTERN: in seconds
trace_time()
{
	sed -n "s/.* \([0-9.]*\): $1.*/\1/p" "$TRACING/trace"
}

# Sets from and to, the seconds between which no ordinary task ran.
starve()
{
	local hog witness

	sim "cpu: rate 0xc0 1G"
	pm_write define "alarm fast = ipc > 2; windows 6
alarm wide = ipc > 2; windows 6; scope system"
	defined=$(value generation)
	trace_on pmetrics_alarm
	while echo alive >"$TRACING/trace_marker"; do
		sleep 0.1
	done &
	witness=$!
	taskset 4 spin fifo 100000 &
	hog=$!
	eventually is_real_time $hog || die "start a real-time task"

	sim "cpu: rate 0xc0 9G"
	spin fifo 3300
	kill $hog $witness
	wait
	echo alive >"$TRACING/trace_marker"
	trace_time tracing_mark_write | awk '
		NR > 1 && $1 - last > to - from { from = last; to = $1 }
		{ last = $1 }
		END { print from, to }' >/tmp/gap
	read -r from to </tmp/gap
	settle
}

# during FILE: its windows that ended meanwhile
during()
{
	past "$1" | awk -v from="$from" -v to="$to" '$6 / 1e9 > from && $6 / 1e9 < to'
}

has_every_window()
{
	during "$1" | awk -v least=$((3000 / INTERVAL_MS)) '
		$3 != "ok" || (NR > 1 && $5 != last + 1) { bad = 1 }
		{ last = $5 }
		END { exit bad || NR < least }'
}

# Windows are missed too when the host takes an emulated CPU away, so this may be tried again.
keeps_every_window()
{
	starve
	diag "starved from $from to $to: $(during cpu0/ipc | grep -c ok) windows of $INTERVAL_MS ms"
	has_every_window cpu0/ipc && has_every_window cpu2/ipc
}

restore()
{
	set_online 1 1
	set_online 3 1
	set_fair_share "$share"
	echo "$throttle" >$THROTTLE
	echo local >"$TRACING/trace_clock"
}

throttle=$(cat $THROTTLE)
share=$(cat $FAIR_SERVERS/cpu0/runtime 2>/dev/null)
trap restore EXIT
# The default clock can be seconds away from the log's.
echo perf >"$TRACING/trace_clock"
echo -1 >$THROTTLE
set_fair_share 0
# Two spinning CPUs are load enough for the host.
set_online 1 0
set_online 3 0
taskset -p 1 $$ >/dev/null

pm_load interval_ms=$INTERVAL_MS history=200 selected=ipc
check "the history has every window of each CPU" within_windows keeps_every_window
check "no ordinary task ran for 3 s" between "$(calc "$to - $from")" 3 1000
expect_near "the values are right" "$(during cpu0/ipc | sort -n -k 2 | sed -n 6p | cut -d ' ' -f 2)" \
	4.5 1%
for cpu in 0 2; do
	check "cpu$cpu's alarm was raised meanwhile" between \
		"$(trace_time "pmetrics_alarm: scope=cpu$cpu alarm=fast state=raised")" "$from" "$to"
done
expect_eq "and has counted it" "$(value alarms/fast/raised) $(value alarms/fast/count)" \
	"cpu0 cpu2 2"
expect_raised "a wider scope's alarm catches up" wide system
check "and names the window in which it was due" traced "alarm=wide state=raised window=$(
	past system/ipc | awk -v first="$defined" '$5 >= first && $2 != "-" {
		streak = $2 > 2 ? streak + 1 : 0 } streak == 6 { print $5; exit }')"
trace_off
finish
