#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Through any changes, the windows add up to the time that passed and the totals to
# what the PMU counted. SEED picks the changes; cpu0 and cpu1 stay throughout.
# machines: icelake qemu-icelake

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/alarm.sh"

CHANGES=60
STOPS=$TRACING/instances/stops
seed=${SEED:-59098}
diag "SEED=$seed"

# toggle FILE OFF ON
toggle()
{
	local next="$2"

	[ "$(cat "$1")" != "$2" ] || next=$3
	echo "$next" >"$1" || die "write to $1"
}

# A PMU arrives or leaves.
toggle_pmu()
{
	if [ -e "$SIM" ] && [ -e /sys/bus/event_source/devices/uncore_iio_0 ]; then
		sim "uncore_iio: unregister"
	elif [ -e "$SIM" ]; then
		sim "uncore_iio: register"
	else
		rmmod intel_cstate 2>/dev/null || insmod /lib/intel-cstate.ko || die "load a driver"
	fi
}

change()
{
	case $1 in
	0) pm_write selected retired,ipc ;;
	1) pm_write selected retired,upc,branch,mem_bw_read ;;
	2) pm_write selected retired,cache,tlb,branch,mlp ;;
	3) pm_write define "alarm busy = retired > $2" ;;
	4) pm_write define "metric spare_$2 = cycles:u" ;;
	5) pm_write interval_ms $((100 + $2)) ;;
	6) pm_write reserve $(($2 % 3)) ;;
	7) toggle "/sys/devices/system/cpu/cpu$((2 + $2 % 2))/online" 0 1 ;;
	8) toggle_pmu ;;
	9) ! echo retired,nonesuch 2>/dev/null >"$PM/selected" || die "be refused" ;;
	10) pm_write enable 0 && sleep 0.1 && pm_write enable 1 ;;
	esac
}

# Intel's driver stops every counter while it turns one on or off, perf's pinned ones too, and
# QEMU may run the other CPUs just then. The trace says for how long, on the windows' clock.
trace_stops()
{
	printf '%s\n' "p:pmu/stop x86_pmu_disable" "r:pmu/start x86_pmu_enable" \
		>"$TRACING/kprobe_events" &&
		mkdir "$STOPS" &&
		echo perf >"$STOPS/trace_clock" &&
		echo 4096 >"$STOPS/buffer_size_kb" &&
		echo 1 >"$STOPS/events/pmu/enable"
}

# stops CPU: from when until when its PMU stood still, in ns
stops()
{
	[ -e "$SIM" ] || awk '
		{ sub(/.*\] [^ ]* */, "") }
		$2 == "stop:" { from = $1 * 1e9 }
		$2 == "start:" && from { printf "%.0f %.0f\n", from, $1 * 1e9; from = 0 }
		' "$STOPS/per_cpu/cpu$1/trace"
}

# wrong_windows RATE: those in /tmp/windows that are ok, and not within 1% of what was counted
wrong_windows()
{
	awk -v rate="$1" '
		function stopped_until(ns) {
			while (to < ns && (getline line <"/tmp/stops") > 0) {
				earlier += to - from
				split(line, stop)
				from = stop[1]
				to = stop[2]
			}
			return earlier + (ns < from ? 0 : (ns < to ? ns : to) - from)
		}
		$3 == "ok" {
			whole = 1000 * $7
			running = whole + stopped_until($6 - whole)
			running -= stopped_until($6)
			if ($2 * 1e9 > 1.01 * rate * whole || $2 * 1e9 < 0.99 * rate * running)
				print $0, "running", running
		}' /tmp/windows
}

[ -e "$SIM" ] || trace_stops || die "trace the driver"
start=$(now_ms)
pm_load interval_ms=200 history=1000 selected=retired "define=metric retired = instructions"
loaded=$(now_ms)
awk -v seed="$seed" -v n=$CHANGES 'BEGIN { srand(seed)
	while (n--) print int(rand() * 11), int(rand() * 300), rand() * rand() / 2 }' >/tmp/changes
generation=0 falls=0
while read -r kind number pause; do
	change "$kind" "$number"
	[ "$(value generation)" -ge "$generation" ] || falls=$((falls + 1))
	generation=$(value generation)
	sleep "$pause"
done </tmp/changes
stopping=$(now_ms)
pm_write enable 0
end=$(now_ms)
expect_eq "generation never falls" $falls 0

for cpu in 0 1; do
	past cpu$cpu/retired >/tmp/windows
	# shellcheck disable=SC2046
	set -- $(awk '{ all += $7 } $2 != "-" { counted += $7; sum += $2 }
		END { printf "%.3f %.6f %.0f", all / 1e3, counted / 1e6, sum }' /tmp/windows)
	diag "cpu$cpu: $(wc -l </tmp/windows) windows of $1 ms in all, $2 s of it counted"
	check "cpu$cpu: the windows add up to the time that passed" \
		between "$1" "$stopping - $loaded - 10" "$end - $start + 10"
	expect_eq "cpu$cpu: each starts where the last one ended" "$(awk '
		NR > 1 && $5 != window + 1 { print "window", window + 1, "is missing" }
		{ window = $5 }
		$7 { error = ($6 - end) / 1000 - $7; if (end && error * error > 4) print; end = $6 }
		' /tmp/windows)" ""
	rate=$((1200000000 + cpu * 200000000))
	expect_near "cpu$cpu: the values add up to what the PMU counted" "$3" "$rate * $2" 1%
	expect_near "cpu$cpu: so does the total" "$(records "$PM/snapshot" totals |
		sed -n "s,^cpu$cpu/instructions ,,p")" "$rate * $2" 1%
	stops $cpu >/tmp/stops
	expect_eq "cpu$cpu: no window that is ok is wrong" "$(wrong_windows $rate)" ""
done
if [ ! -e "$SIM" ]; then
	rmdir "$STOPS" || die "end the trace"
	echo >"$TRACING/kprobe_events"
	[ -e /sys/module/intel_cstate ] || toggle_pmu
fi
finish
