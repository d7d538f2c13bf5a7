#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The tracepoint for values gives what the history has.
# machines: icelake
# needs: perf
# kernels: 6.1 6.12

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/alarm.sh"
need_sim

# The trace's values, as "SCOPE/METRIC VALUE WINDOW".
values()
{
	sed -n 's|.*scope=\(.*\) metric=\(.*\) value=\(.*\) coverage=.* window=|\1/\2 \3 |p' \
		"$TRACING/trace"
}

pm_load interval_ms=100 history=1000 selected=ipc,upi_bw_read,none,minus \
	"define=metric none = cycles / 0; metric minus = -1.5; alarm quiet = ipc > 100"
echo >"$TRACING/trace"
wait_windows 2
expect_eq "nothing is traced while it is off" "$(values)" ""

trace_on pmetrics_value
check "wider scopes are traced with nobody reading" \
	eventually traced "scope=system metric=upi_bw_read value=[1-9]* coverage=* window=*"
wait_windows 5
trace_off
values >/tmp/traced
records "$PM/history" >/tmp/history
# awk would take the second of two files for the first, and compare nothing.
[ -s /tmp/history ] || die "read the history"

expect_eq "every value file is traced, and nothing else" \
	"$(cut -d ' ' -f 1 /tmp/traced | sort -u | xargs)" \
	"$(cd "$PM" && printf '%s\n' cpu[0-9]*/* core*/* die*/* package*/* system/* |
		grep -v /cpus | sort | xargs)"
expect_eq "each with the value of its window in the history" "$(awk '
	NR == FNR { past[$1, $5] = $2; next }
	{ error = past[$1, $3] - $2 }
	($2 == "no-data") != (past[$1, $3] == "-") || error * error > 4e-12
	' /tmp/history /tmp/traced 2>&1)" ""
expect_eq "none twice" "$(cut -d ' ' -f 1,3 /tmp/traced | sort | uniq -d)" ""
expect_eq "none of a CPU's windows is left out" "$(awk '
	$1 != "cpu2/ipc" { next }
	NR == FNR { first = first ? first : $3; last = $3; traced[$3]; next }
	$2 != "-" && $5 > first && $5 < last && !($5 in traced)' /tmp/traced /tmp/history 2>&1)" ""
check "a missing value is named" traced "scope=cpu0 metric=none value=no-data coverage=0 *"
expect_eq "a CPU's values are on its own track" \
	"$(sed -n 's/.*\[00\(.\)\].*scope=cpu\(.\) .*/\1\2/p' "$TRACING/trace" | sort -u | xargs)" \
	"00 11 22 33"

echo 'millionths == -1500000 && scope == "cpu1"' >"$TRACING/events/pmetrics/pmetrics_value/filter"
trace_on pmetrics_value
wait_windows 3
trace_off
expect_eq "a filter can compare values" "$(values | cut -d ' ' -f 1,2 | uniq)" \
	"cpu1/minus -1.500000"
finish
