#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Counts that were read far apart do not make a value that is ok.
# machines: plain

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/measure.sh"
need_sim

# All 16 events count alike on 8 boxes, in bursts, so the first over the last is 1.
sim "pmu slow boxes=8 scope=package" "format event=config:0-7" register
sim "phases 70,60" "slow: rate 1-16 1G,100M"
pm_load interval_ms=500 history=600 cpus=0,2
pm_write define "begin
	metric all = 0$(seq 16 | sed 's/.*/+slow@event=&@/' | tr -d '\n')
	metric ratio = slow@event=1@ / slow@event=16@
	end"
pm_write selected all,ratio
sim "slow: read_cost 150"
await_steady package0/ratio
wait_windows 10
read_steady_windows
expect_eq "no window that is ok is off by 1%" \
	"$(awk '$1 == "package0/ratio" && $3 == "ok" && ($2 < 0.99 || $2 > 1.01)' /tmp/steady)" ""
# shellcheck disable=SC2016
check "some are off by more, and are estimated" awk '$1 == "package0/ratio" &&
	$3 == "estimated" && ($2 < 0.99 || $2 > 1.01) { found = 1 } END { exit !found }' /tmp/steady
expect_state ratio "estimated: *not counted over the same time*"

sim "slow: read_cost 0" "slow: rate 1-16 1G"
pm_write interval_ms 1000
pm_write selected ratio
expect_state ratio ok "quick reads are ok"
expect_steady package0/ratio 1
finish
