#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A consumer loads, reads and unloads while its metric is redefined and CPUs come
# and go. The harness fails the test if lockdep or KASAN speaks.
# kernels: debug

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/alarm.sh"

REPORT=/sys/kernel/debug/consumer
LOADS=3

# The held metric is 5 or 6, and moves about among others that are not.
redefine()
{
	pm_write define "metric held = 5 + 0 * context\\-switches; metric a = 1; metric z = 9
alarm always = held > 0"
	pm_write selected a,z
	pm_write define "metric held = 6; alarm always = held > 0; scope system"
	pm_write selected z
}

hotplug()
{
	set_online 1 0
	set_online 1 1
}

# repeat FUNCTION: until told to stop, with a line in /tmp/FUNCTION for each round
repeat()
{
	while [ ! -e /tmp/stop ]; do
		$1
		echo >>"/tmp/$1"
	done
}

rounds()
{
	wc -l <"/tmp/$1"
}

# Both have gone round since the consumer was loaded, and it has read values.
has_seen_enough()
{
	[ "$(rounds redefine)" -gt "$redefined" ] && [ "$(rounds hotplug)" -gt "$plugged" ] &&
		grep -q '^cpu0 .* windows=[1-9]' $REPORT
}

rm -f /tmp/stop
: >/tmp/redefine
: >/tmp/hotplug
mark_log
pm_load interval_ms=50 "define=metric held = 5"
trace_on pmetrics_value pmetrics_alarm
repeat redefine &
redefiner=$!
repeat hotplug &
plugger=$!

for load in $(seq $LOADS); do
	insmod /lib/modules/consumer.ko metric=held alarm=always || die "load the consumer"
	redefined=$(rounds redefine)
	plugged=$(rounds hotplug)
	check "load $load reads amid the changes" eventually has_seen_enough
	expect_eq "and gets no other metric's value" \
		"$(grep -v -e ' windows=0 ' -e 'lowest=[56]000000 highest=[56]000000$' $REPORT)" ""
	rmmod consumer || die "unload the consumer"
done
touch /tmp/stop
check "every redefinition was taken" wait $redefiner
check "and every hotplug" wait $plugger
diag "$(rounds redefine) rounds of redefinition, $(rounds hotplug) of hotplug"
check "the notifier was called" logged "consumer: always raised"
trace_off
pm_unload
check "lockdep is still watching" grep -q 'debug_locks: *1' /proc/lockdep_stats
finish
