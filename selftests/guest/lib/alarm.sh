# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# measure.sh, and what the tests of alarms and history share.

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/measure.sh"

TRACING=/sys/kernel/tracing

# A metric that has no data but in the windows that feed() picks, however late the
# test runs. A count only chooses a step, so no scaling can move the value.
# shellcheck disable=SC2034
FED="event fed = cpu/event=0xf7/
metric level = (7 if fed < 1e3 else 9 if fed < 1e5 else 11 if fed < 1e7 else 12) * fed / fed"

# Before pmetrics is loaded.
prepare_feed()
{
	sim "cpu: rate 0xf7 0"
}

# feed CPUS VALUE...: gives level one window at each of 7, 9, 11 or 12
feed()
{
	local cpus="$1" level count

	shift
	for level; do
		case $level in
		7) count=100 ;;
		9) count=10000 ;;
		11) count=1000000 ;;
		12) count=100000000 ;;
		esac
		sim "cpu: step 0xf7 $count cpus=$cpus"
		settle
	done
}

# has_finished FILE NS: its latest window ended after that time
has_finished()
{
	records "$PM/snapshot" | awk -v file="$1" -v ns="$2" '
		$1 ~ "^" file && $6 && $6 <= ns { late = 1 } END { exit late || !NR }'
}

# now_ns: on the clock of the kernel log
now_ns()
{
	header snapshot 32 8
}

# Waits until every CPU has finished the window under way, and shown it to its alarms.
settle()
{
	local now

	now=$(now_ns)
	eventually has_finished cpu "$now" || die "wait for a window"
	wait_windows 1
}

# header FILE OFFSET BYTES: a field of its first record
header()
{
	od -An -j "$2" -N "$3" -t "u$3" "$PM/$1" | tr -d ' '
}

# raised_in ALARM SCOPES
raised_in()
{
	[ "$(value "alarms/$1/raised")" = "$2" ]
}

# expect_raised NAME ALARM SCOPES: it comes to be raised in just those
expect_raised()
{
	eventually raised_in "$2" "$3"
	expect_eq "$1" "$(value "alarms/$2/raised")" "$3"
}

# windows_of FILE: the numbers of its past windows that have a value
windows_of()
{
	past "$1" | awk '$2 != "-" { print $5 }'
}

# trace_on EVENT...: with an empty buffer
trace_on()
{
	local event

	echo >$TRACING/trace
	for event; do
		echo 1 >"$TRACING/events/pmetrics/$event/enable" || die "trace $event"
	done
}

trace_off()
{
	echo 0 >$TRACING/events/pmetrics/enable
}

# traced GLOB: a line of the trace ends in it
traced()
{
	matches "$(cat $TRACING/trace)
" "*$1
*"
}

# Marks where log() starts. The harness reads the log too, so it is not cleared.
mark_log()
{
	log_mark="mark $$ $(cat /proc/uptime)"
	echo "$log_mark" >/dev/kmsg
}

log()
{
	dmesg | sed "1,/$log_mark/d"
}

# logged TEXT: a line since the mark has it
logged()
{
	log | grep -q "$1"
}
