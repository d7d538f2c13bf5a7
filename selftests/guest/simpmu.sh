#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The simulator is what other tests measure against, so perf checks it first.
# machines: icelake
# kernels: 6.1 6.12
# needs: perf

# shellcheck source=/dev/null
. "$(dirname "$0")/../lib.sh"
need_sim

DEVICES=/sys/bus/event_source/devices

# count ARGUMENT...: run perf stat, for rate and share to look at
count()
{
	perf stat -x ';' -o /tmp/counts "$@" sleep 0.3
}

# rate N: the Nth event's count for each second that it was scheduled
rate()
{
	awk -F ';' -v n="$1" 'NF > 4 && ++i == n { print $1 * $5 / 100 / $4 * 1e9 }' /tmp/counts
}

# share N: the percentage of the time for which it was
share()
{
	awk -F ';' -v n="$1" 'NF > 4 && ++i == n { print $5 }' /tmp/counts
}

sim "cpu: shares 30 10"
count -C 2 -e cycles:HG,r3c:HG,cycles:kH,cycles:G,msr/mperf/,uncore_upi_1/event=3,umask=15/ \
	-e r1234:HG,r1234:HG -e '{slots,topdown-fe-bound}:HG'
expect_near "a generic event counts at its CPU's rate" "$(rate 1)" 2.2e9 5%
expect_near "so does its raw twin" "$(rate 2)" 2.2e9 5%
expect_near "the host's kernel has its share" "$(rate 3)" "2.2e9 * 0.3 * 0.9" 5%
expect_near "guests have theirs" "$(rate 4)" "2.2e9 * 0.1" 5%
expect_near "msr counts" "$(rate 5)" 1.2e9 5%
expect_near "an uncore box counts" "$(rate 6)" 6e8 5%
check "an unknown encoding counts" between "$(rate 7)" 1e6 2e8
expect_near "and always at the same rate" "$(rate 8)" "$(rate 7)" 5%
expect_near "a topdown event counts under slots" "$(rate 10)" 2.7e9 5%
expect_eq "events that fit are not rotated" "$(sim_sum rotations)" 0

count -C 1 -e r148,r248,r448,r848,r1048
check "five events share four constrained counters" between "$(share 1)" 1 99.9
expect_eq "four at a time" "$(sim_max most_general cpu 1)" 4
check "perf's timer rotates them" [ "$(sim_sum rotations cpu 1)" -gt 0 ]

sim "cpu: pin 0xc5 8"
count -e cycles
expect_eq "pinned events and the watchdog leave no counter for cycles" "$(share 1)" 0.00
sim unpin
count -e cycles,instructions
expect_eq "a task's events count once they have gone" "$(share 1) $(share 2)" "100.00 100.00"

expect_eq "each package has an owner" "$(cat $DEVICES/uncore_imc_0/cpumask)" 0,2
set_online 2 0
expect_eq "ownership moves" "$(cat $DEVICES/uncore_imc_0/cpumask)" 0,3
set_online 2 1

check "a bad command is refused" not sim_try "cpu: rate fast" 2>/dev/null
expect_eq "no event is left open" "$(sim_sum open)" 0

for file in /lib/firmware/simpmu/*.machine; do
	name=$(basename "$file" .machine)
	sim_unload
	check "machine $name loads" sim_load "$name"
done
finish
