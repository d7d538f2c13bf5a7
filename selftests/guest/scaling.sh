#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Events that run for part of a window are scaled, each by its own time.
# machines: zen
# smp: 4,threads=2
# needs: perf

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/measure.sh"
need_sim

# shares: for how much of their time A and B ran, in percent, by the simulator
shares()
{
	awk '$1 == 1 { ran[$2] += $4 - $3; if (!first) first = $3; last = $4 }
		END { print 100 * ran["0xa"] / (last - first), 100 * ran["0xb"] / (last - first) }' \
		"$SIM/spans"
}

# The mean coverage of the windows that lie within the simulator's record
coverage()
{
	past cpu1/ratio | awk -v from="$(awk 'NR == 2 { print $3 }' "$SIM/spans")" '
		$6 - $7 * 1000 > from { sum += $4 * $7; time += $7 } END { print sum / time }'
}

rivals_run()
{
	[ "$(sim_sum rotations cpu 1)" -gt 0 ]
}

# With a cgroup event open, perf's clock stops at each switch between cgroups.
make_perfs_clock_lose_time()
{
	mkdir -p /tmp/cgroup
	mount -t cgroup -o perf_event none /tmp/cgroup || die "mount the cgroups"
	mkdir /tmp/cgroup/a
	mkfifo /tmp/ping /tmp/pong
	taskset 2 dd bs=1 <>/tmp/ping 1<>/tmp/pong &
	echo $! >/tmp/cgroup/a/tasks
	echo >/tmp/ping
	perf stat -C 1 -e ra4 -G a timeout 2 taskset 2 dd bs=1 </tmp/pong >/tmp/ping 2>/dev/null
	kill $! 2>/dev/null
	wait
	rmdir /tmp/cgroup/a
	umount /tmp/cgroup
}

# Other users want A's counter for three more events, and B's for one more.
sim "cpu: rate 0xa 40M" "cpu: rate 0xb 20M" \
	"cpu: constraint 0xa,0xa1-0xa3 0x1" "cpu: constraint 0xb,0xb1 0x2"
pm_load cpus=1 interval_ms=500 selected=ratio,large "define=
	metric ratio = cpu@event=0xa@ / cpu@event=0xb@
	metric large = cpu@event=0xb@ / duration_time * 10"
make_perfs_clock_lose_time
perf stat -C 1 -e ra1,ra2,ra3,rb1 -o /dev/null sleep 600 &
eventually rivals_run
wait_windows 1
sim "cpu: watch 0xa-0xb"
first=$(value generation)
wait_windows 4
least=$(shares | awk '{ print ($1 < $2 ? $1 : $2) }')
check "perf's rotation takes the counters away" between "$least" 5 60
expect_near "coverage is the share of the event that ran least" "$(coverage)" "$least" 5
expect_eq "no window is scaled by the wrong time" \
	"$(strays cpu1/large 2e8 15 | awk -v first="$first" '$5 > first || $1 == "no"')" ""
expect_steady cpu1/ratio 2 2% "the ratio is that of the rates"
expect_state ratio "[se][cs][at]*: cpu1: *%*" "the status gives the coverage"

# Count times time is over 2^64 here, as it is for 4e9 counts in 10 s.
sim "cpu: rate 0xb 8G"
pm_write interval_ms 3000
wait_windows 1
expect_steady cpu1/large 8e10 2% "scaling a large count does not overflow"
finish
