#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The in-kernel API, through the sample module, which reads from a hard interrupt.
# machines: icelake
# needs: perf
# kernels: 6.1 6.12

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/alarm.sh"
need_sim

REPORT=/sys/kernel/debug/consumer

# reads CPU GLOB: its line of the report
reads()
{
	matches "$(grep "^cpu$1 " $REPORT)" "cpu$1 $2"
}

# expect_read NAME CPU GLOB
expect_read()
{
	eventually reads "$2" "$3"
	expect_match "$1" "$(grep "^cpu$2 " $REPORT)" "cpu$2 $3"
}

# The same value, window, time and length as the history.
agrees_with_history()
{
	# shellcheck disable=SC2046
	set -- $(grep '^cpu2 error=0' $REPORT | tr '=' ' ')
	[ $# != 0 ] && past cpu2/mine | grep -q \
		" $(awk "BEGIN { printf \"%.6f\", $9 / 1e6 }") ok .* ${13} ${15} $((${17} / 1000))$"
}

prepare_feed
pm_load interval_ms=100 history=1000 selected=ghz "define=$FED
metric mine = instructions / cycles; unit 100%"
mark_log
check "an unknown metric cannot be held" not insmod /lib/modules/consumer.ko metric=mien 2>/dev/null
check "the error is ENOENT" logged "cannot hold mien: error -2$"

insmod /lib/modules/consumer.ko metric=mine || die "load the consumer"
expect_files "holding a metric measures it" cpu0/mine
expect_eq "and leaves the selection alone" "$(value selected)" ghz
expect_read "a read gives the value, after the unit" 1 \
	"error=0 state=0 reason=0 millionths=66[0-9][0-9][0-9][0-9][0-9][0-9] *"
check "and its window, as the history has it" eventually agrees_with_history
pm_write selected +mine
pm_write selected -mine
expect_files "deselecting does not end it" cpu0/mine
expect_refused undefine mine "*held*" "it cannot be undefined"
check "pmetrics cannot be unloaded" not rmmod pmetrics 2>/dev/null

set_online 3 0
expect_read "an offline CPU gives ENODATA, and why" 3 "error=-61 state=5 reason=1 millionths=0 *"
set_online 3 1
expect_read "and a value once it is back" 3 "error=0 *"
pm_write cpus 0-2
expect_read "one that is not sampled has none" 3 "error=-61 state=5 reason=2 *"
pm_write enable 0
expect_read "nor has any while sampling is off" 0 "error=-61 state=3 *"
pm_write enable 1

# expect_as FORMULA GLOB NAME
expect_as()
{
	pm_write define "metric mine = $1"
	expect_read "$3" 0 "$2"
}
expect_as -2.5 "error=0 * millionths=-2500000 *" "the handle follows a redefinition"
expect_as 0.0000016 "error=0 * millionths=2 *" "millionths are rounded"
expect_as 1e13 "error=0 * millionths=9223372036854775807 *" "and held at the top"
expect_as -1e25 "error=0 * millionths=-9223372036854775808 *" "and at the bottom"
expect_as "cycles / 0" "error=-61 state=5 reason=12 *" "an undefined value is no data"
expect_as upi_bw_read "error=-19 state=4 *" "an uncore metric gives ENODEV"
expect_as "no_such_pmu@event@" "error=-19 state=4 *" "so does one that is unavailable"
check "the consumer can be unloaded then" rmmod consumer
pm_write define "metric mine = 1"
expect_files "once released it is not measured" '!cpu0/mine'

pm_write cpus 0-3
insmod /lib/modules/consumer.ko metric=level alarm=high || die "load the consumer"
pm_write define "alarm high = level > 10; alarm other = level > 10"
feed 2 12 7
# shellcheck disable=SC2046
set -- $(windows_of cpu2/level)
expect_eq "the notifier hears of a CPU's alarm, and can read the window that changed it" \
	"$(log | sed -n 's/.*consumer: \(high\|other\)/\1/p')" \
	"high raised on cpu2 in window $1, where level is 12000000 millionths
high cleared on cpu2 in window $2, where level is 7000000 millionths"
pm_write define "alarm high = level > 10; scope package"
feed 2 11
check "and of a package's" eventually logged \
	"high raised in scope 3, instance 1, in window $(windows_of cpu2/level | tail -n 1)$"
rmmod consumer
feed 2 7
expect_raised "alarms go on without it" high ""
finish
