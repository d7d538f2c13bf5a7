#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# What make run shows when it is given no command.

show()
{
	printf '\n# %s\n' "$1"
	eval "$1"
}

set -e
wait_windows 1
if [ -e "$PM/cpu3/upc" ]; then
	show "cat $PM/cpu3/upc"
else
	show "cat $PM/metrics/upc/status"
	show "echo +cycles,+sched > $PM/selected"
	wait_windows 1
fi
show "cd $PM"
# A metric may have no value, such as a ratio on a CPU that did nothing.
show "grep . cpu*/upc system/* 2>/dev/null" || :
printf '\nTo look around: make shell\n'
