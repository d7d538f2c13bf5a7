#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A PMU that is unregistered with our events open. The simulator warns of a read
# after that, which ends the guest.
# machines: icelake
# kernels: 6.12 debug

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/measure.sh"
need_sim

pm_load interval_ms=100 selected=ipc,mem_bw_read
for round in 1 2 3; do
	expect_becomes package1/mem_bw_read 25600 1% "round $round: it is read"
	sim "uncore_imc: yank"
	expect_eq "its events are released before it is gone" "$(sim_sum open 'uncore_imc.*')" 0
	sim clear
	expect_steady cpu1/ipc "1400 / 2100" 1% "the other PMUs go on"
	expect_eq "and it is not read" "$(sim_sum reads 'uncore_imc.*')" 0
	check "its metric has no value" not has_value package1/mem_bw_read
	sim "uncore_imc: register"
done
finish
