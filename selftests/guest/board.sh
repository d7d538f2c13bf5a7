#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# What must hold on any machine, real ones too, with perf as a second opinion.
# machines: board nopmu arm64
# needs: perf
# smp: 2
# shellcheck shell=dash disable=SC2317

# shellcheck source=/dev/null
. "$(dirname "$0")/../lib.sh"

# perf_count EVENT: its count in /tmp/board.perf
perf_count()
{
	awk -F, -v event="$1" '$3 == event { print $1 }' /tmp/board.perf
}

# settles FILE LOW HIGH: after a quiet window, the value is in that range
settles()
{
	local value

	sleep 2
	value=$(cat "$PM/$1")
	diag "$1: $value"
	between "$value" "$2" "$3"
}

# The two cover different times, so a disturbance can part them for a while.
agrees_with_perf()
{
	local ours theirs

	perf stat -x, -o /tmp/board.perf -C "$cpu" -e cycles,cycles:u sleep 2
	ours=$(cat "$PM/cpu$cpu/cycles_user")
	theirs=$(calc "100 * $(perf_count cycles:u) / $(perf_count cycles)")
	diag "cycles_user: $ours; by perf: $theirs"
	near "$ours" "$theirs" 2
}

cpu=$(sed 's/.*[-,]//' /sys/devices/system/cpu/online)
pm_load "cpus=$cpu" selected=cycles_user,clock \
	'define=metric clock = cpu\-clock / duration_time'
taskset -c "$cpu" sh -c 'while :; do :; done' &
spinner=$!
# Keep the test's own work off that CPU.
taskset -pc 0 $$ >/dev/null
trap 'kill $spinner; rm -f /tmp/board.perf' EXIT
wait_windows 2

check "cpu-clock counts a second a second" eventually settles "cpu$cpu/clock" 0.99e9 1.01e9

if status_is cycles_user 'unavailable*'; then
	reason=$(cat "$PM/metrics/cycles_user/status")
	if command -v perf >/dev/null; then
		expect_match "perf finds no cycle counter either" \
			"$(perf stat -x, -e cycles true 2>&1)" "<not supported>*"
	else
		skip "a spin runs in user mode" "$reason"
	fi
else
	check "a spin runs in user mode" eventually settles "cpu$cpu/cycles_user" 50 100.5
	if command -v perf >/dev/null; then
		check "cycles_user agrees with perf stat" eventually agrees_with_perf
	else
		skip "cycles_user agrees with perf stat" "perf is not installed"
	fi
fi
pm_unload
finish
