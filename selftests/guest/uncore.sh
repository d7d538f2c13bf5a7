#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Uncore PMUs: boxes, owners, late timers, and metrics that mix them with core events.
# machines: icelake
# needs: perf
# kernels: 6.1 6.12

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/measure.sh"
need_sim

# CPUs on which events of the first UPI link are open, one for each event
upi_cpus()
{
	awk '$1 == "uncore_upi_0" { print $2 }' "$SIM/events" | sort | xargs
}

# After a stall, the snapshot has a long window with the right rate.
late_window_is_right()
{
	sim "stall 550 cpus=2-3"
	records "$PM/snapshot" | awk '$1 == "package1/upi_bw_read" && $7 >= 545000 &&
		$2 > 12800 * 0.99 && $2 < 12800 * 1.01 { found = 1 } END { exit !found }'
}

sim "uncore_imc: rate 0x0f04 200M cpus=2"
pm_load interval_ms=100 history=600 selected=upi_bw,mem_bw,power,mixed,one_box,boxes "define=
	metric mixed = uncore_imc@cas_count_read@ / instructions
	metric one_box = imc_1@cas_count_write@ / duration_time
	metric boxes = source_count(uncore_upi@event=3,umask=0xf@)"
expect_files "uncore metrics are in the scopes that hold an owner" \
	package1/upi_bw_read system/upi_bw_read die1/upi_bw_read !cpu2/upi_bw_read !cpu0/mixed
expect_eq "each event is opened once on each owner" "$(upi_cpus)" "0 0 2 2"
expect_steady package0/mem_bw_read 25600
expect_steady package1/mem_bw_read 51200
expect_steady system/mem_bw_total "25600 + 51200 + 2 * 12800"
expect_steady package1/one_box 50e6
expect_steady package1/boxes 3 0
expect_steady package1/mixed "800 / 3400"
expect_steady system/mixed "1200 / 6000"
expect_steady package0/power_pkg 100
expect_steady package0/power_cores 60
expect_steady system/power_ram 40

set_online 2 0
expect_steady package1/upi_bw_read 12800 1% "bandwidth goes on when its owner leaves"
expect_output "on the new owner" "0 0 3 3" upi_cpus
expect_steady package1/mixed "800 / 1800"
set_online 3 0
check "a package that is offline has no data" eventually has_no_data package1/upi_bw_read
check "nor has the system, rather than half" eventually has_no_data system/upi_bw_read
expect_steady package0/upi_bw_read 12800
set_online 2 1
set_online 3 1
expect_steady system/upi_bw_read 25600 1% "it returns with the package"

pm_write cpus 0-1,3
expect_no_data package1/upi_bw_read "a box whose owner is not sampled gives no data"
expect_no_data system/upi_bw_read
expect_status upi_bw_read "no-data: *cpu2*"
pm_write cpus 0-3

pm_write selected upi_bw
pm_write interval_ms 500
taskset -p 3 $$ >/dev/null
check "with a late timer, a rate uses the measured window" within_windows late_window_is_right

pm_unload
set_online 2 0
set_online 3 0
pm_load interval_ms=100 selected=upi_bw
expect_steady package0/upi_bw_read 12800
expect_no_data system/upi_bw_read "a package that went offline before the load is missed too"
finish
