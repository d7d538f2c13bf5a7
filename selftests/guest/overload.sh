#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# No definition keeps a CPU busy: at 10 ms, too much work is refused, or slowed
# down with status saying so. This guest's clock counts instructions, 250 million
# a second, so the shares do not depend on the host.
# machines: arm64-icount
# timeout: 600

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/load.sh"

SLOWED='*; the window is * ms, to make time for *'

# repeat N FORMAT: print it for each number from 1 to N
repeat()
{
	awk -v n="$1" -v format="$2" 'BEGIN { for (i = 1; i <= n; i++) printf format, i, i }'
}

load_at_10ms()
{
	pm_load interval_ms=10 'selected=m,m_*' 'define=metric m = 1; metric m_0 = 0'
}

define_all()
{
	{ echo begin; cat; echo end; } >/tmp/text
	dd if=/tmp/text of="$PM/define" bs=4000 2>/dev/null
}

# endure NAME STATUS_FILE VALUE_FILE VALUE: load /tmp/load, and see that the CPU stays free
# shellcheck disable=SC2154
endure()
{
	load_at_10ms
	define_all </tmp/load || die "define $1: $(value last_error)"
	measure_cpu0 2
	worst=$(awk '$1 == 0 { print int($6 / 4) }' "$COST")
	diag "$1: $timer_percent% in the timer, $idle_percent% idle, $worst instructions at most"

	check "$1: the timer has at most a quarter of the CPU" [ "$timer_percent" -le 25 ]
	check "$1: half of it is left idle" [ "$idle_percent" -ge 50 ]
	check "$1: no expiry takes 250,000 instructions" [ "$worst" -lt 250000 ]
	expect_match "$1: status says that the window is longer" "$(value "$2")" "ok$SLOWED"
	expect_value "$3" "$4" 0.001 "$1: the value is right"
	pm_unload
}

# Each term divides by a number of three limbs, and comes to 1.
{
	echo "metric big = cycles * 1e20 / 7"
	for i in $(seq 12); do
		echo "metric m_$i = 0$(repeat 450 "+(big+$i%03d)/(big+$i%03d)")"
	done
} >/tmp/load
endure "huge formulas" metrics/m_12/status cpu0/m_12 450

repeat 2000 'metric m_%d = %d * cycles / cycles\n' >/tmp/load
endure "2,000 metrics" metrics/m_2000/status system/m_2000 2000

repeat 1000 'alarm a%d = cycles > %d; clear cycles > 0\n' >/tmp/load
endure "1,000 alarms that flap" alarms/a1/status cpu0/m 1

repeat 1000 'alarm a%d = cycles < %d; scope system\n' >/tmp/load
endure "1,000 alarms of the system" alarms/a1/status cpu0/m 1

load_at_10ms
repeat 8193 'metric m_%d = %d\n' | define_all
expect_match "more metrics than the limit are refused" "$(value last_error)" \
	"more than 8192 metrics*"
echo "metric m = 0$(repeat 4000 +%d)" | define_all
expect_match "so is a longer formula" "$(value last_error)" "*16384*"
expect_value cpu0/m 1 0 "and sampling goes on as before"
finish
