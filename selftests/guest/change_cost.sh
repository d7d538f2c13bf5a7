#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A change opens only the events that are new, and closes only those no longer needed.
# machines: zen
# smp: 64
# needs: reader
# timeout: 900

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/alarm.sh"
need_sim

# 40 metrics of 18 events
pm_load interval_ms=5000 selected=ipc
seq 0 39 | awk '{ printf "metric m%d = cpu@event=0x%x@ * %d\n", $1, 1 + $1 % 18, $1 }' >/tmp/many
pmetrics load /tmp/many >/dev/null || die "define the metrics"
pm_write selected "m[0-9]*"
open=$(sim_sum open)
expect_eq "the last CPU has its events" "$(sim_sum open cpu 63)" 18

sim clear
pm_write define "alarm high = m1 > 5"
expect_eq "an alarm on a measured metric opens no event, and closes none" \
	"$(sim_sum opens) $(sim_sum open)" "0 $open"

set_online 63 0
expect_output "a CPU that leaves closes its own" $((open - 18)) sim_sum open
expect_eq "and opens none" "$(sim_sum opens)" 0
set_online 63 1
expect_output "when it is back it has them again" "$open" sim_sum open
expect_eq "and no other CPU has opened any" "$(sim_sum opens)" 18

sim clear
pm_write define "metric m0 = cpu@event=0x20@"
expect_eq "one more event is opened once on a CPU" "$(sim_sum opens cpu 62) $(sim_sum open cpu 62)" "1 19"
finish
