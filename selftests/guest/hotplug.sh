#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# CPUs that go and come, one at a time or with the SMT switch.
# machines: icelake
# needs: perf
# kernels: 6.1 6.12

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/measure.sh"
need_sim

SMT=/sys/devices/system/cpu/smt/control

set_online 2 0
set_online 3 0
pm_load interval_ms=100
expect_steady system/ipc "2600 / 4100" 1% "offline CPUs are left out"
set_online 3 1
check "a CPU that was offline at load gets a value" eventually has_value cpu3/upc
expect_steady cpu3/upc "2250 / 1150"
set_online 2 1
eventually has_value cpu2/upc
expect_eq "its core has a number and both threads" "$(value core1/cpus)" 2-3
expect_steady core1/ipc "3400 / 4500"
open=$(sim_sum open) || die "count the events"

wait_windows 2
opens=$(sim_sum opens cpu 2) || die "count the opens"
set_online 1 0
expect_no_data cpu1/upc "an offline CPU has no data at once"
expect_steady core0/ipc "1200 / 2000" 1% "its core goes on without it"
expect_steady system/ipc "4600 / 6500"
expect_state upc "ok*" "and the status is that of the others"
set_online 1 1
eventually has_value cpu1/upc
expect_steady cpu1/upc "1750 / 1050"
expect_eq "other CPUs kept their events" "$(sim_sum opens cpu 2)" "$opens"
expect_output "no event has leaked" "$open" sim_sum open

pm_write define "metric halved = 1000 / 2 if #smt_on else 1000"
pm_write selected +halved
expect_steady cpu2/halved 500 0
echo off >$SMT
expect_becomes cpu2/halved 1000 0 "with SMT off, #smt_on is false"
expect_steady cpu2/upc "2000 / 2200" 1% "upc is no longer doubled"
expect_no_data cpu3/upc
echo on >$SMT
expect_becomes cpu2/halved 500 0 "with SMT on again, it is true"
expect_steady cpu3/upc "2250 / 1150"

pm_write selected +sched,+branch,+cache
for _ in 1 2 3; do
	set_online 1 0
	set_online 1 1
done
check "software events and rotation survive it" eventually has_value cpu1/context_switches
expect_steady cpu1/branch_miss 2

pm_write selected ipc
pm_write interval_ms 2000
set_online 1 0
wait_windows 1
sleep 1.2
set_online 1 1
wait_windows 1
expect_match "a CPU that joins late lowers the coverage of its core" \
	"$(past core0/ipc | tail -n 2 | cut -d ' ' -f 3 | xargs)" "*estimated*"

set_online 1 0
pm_unload
expect_eq "unloading with a CPU offline closes every event" "$(sim_sum open)" 0
finish
