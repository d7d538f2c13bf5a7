#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Sums over dies and packages, and a box that cannot be opened.
# machines: dies

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/measure.sh"
need_sim

EIO=5

levels()
{
	expect_steady die3/mem_bw_read 19200 1% "a die, $1"
	expect_steady package1/mem_bw_read 38400 1% "a package, $1"
	expect_steady system/mem_bw_read 76800 1% "the system, $1"
}

pm_load interval_ms=200 selected=mem_bw_read
expect_eq "dies are numbered across packages" "$(cd "$PM" && cat die?/cpus | xargs)" \
	"0-1 2-3 4-5 6-7"
expect_files "a core holds no whole die" !core0/mem_bw_read !cpu0/mem_bw_read
levels "on eight CPUs"
for cpu in 1 2 5 6; do
	set_online $cpu 0
done
levels "on four"
pm_unload

sim "uncore_imc_1: fail_open * $EIO cpus=7"
pm_load interval_ms=200 selected=mem_bw_read
wait_windows 2
for scope in die3 package1 system; do
	expect_no_data $scope/mem_bw_read "$scope has no data while a box cannot be opened"
done
expect_status mem_bw_read "no-data: *uncore_imc_1*"
expect_steady die2/mem_bw_read 19200
expect_steady package0/mem_bw_read 38400

sim "uncore_imc_1: fail_open * 0"
pm_write enable 0
pm_write enable 1
levels "once it can"
finish
