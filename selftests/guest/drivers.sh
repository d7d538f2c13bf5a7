#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The kernel's own x86 drivers, on QEMU's model of the hardware: the five families
# and the default, against the machines' rates and against perf.
# machines: qemu-zen3 qemu-zen4 qemu-skylake qemu-icelake qemu-alderlake
# also: 6.1
# needs: perf reader

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/drivers.sh"

core_families()
{
	pm_write selected default,cycles,ilp,mlp
	for cpu in $big_cpus; do
		expect_steady "cpu$cpu/upc" "(1500 + 250 * $cpu) / (1000 + 50 * $cpu)" 0.5%
		expect_steady "cpu$cpu/idle" "50 - 5 * $cpu" 0.5%
	done
	expect_steady cpu1/ghz 2.1
	expect_steady cpu1/cycles_user 70
	expect_steady cpu1/cycles_kernel 30
	expect_steady cpu1/cycles_guest 0 0
	expect_steady_count core0/cycles_total 4100e6
	expect_steady core0/ipc "2600 / 4100" 0.5%
	expect_steady cpu1/ilp_idle 45

	expect_as_perf cpu1/upc "$(perf_rate 1 $uops) / ($(perf_rate 1 cycles) / 2)"
	expect_as_perf cpu1/ipc "$(perf_rate 1 instructions) / $(perf_rate 1 cycles)"
	expect_as_perf cpu1/idle "100 - 100 * $(perf_rate 1 msr/mperf/) / $(perf_rate 1 msr/tsc/)"
	expect_as_perf cpu1/cycles_user "100 * $(perf_rate 1 user) / $(perf_rate 1 cycles)"
}

intel_families()
{
	expect_steady cpu1/mlp "930 / 150"
	expect_steady cpu1/ilp_inst_ret_0 "100 - 100 * 1500 / $core_cycles"
	expect_steady cpu1/ilp_inst_ret_2 "100 * 500 / $core_cycles"
	expect_steady cpu1/ilp_inst_ret_5 "100 * 100 / $core_cycles"
	expect_as_perf cpu1/mlp "$(perf_rate 1 l1d_pend_miss.pending) / \
		($(perf_rate 1 l1d_pend_miss.pending_cycles) / 2)"
	expect_as_perf cpu1/ilp_inst_ret_5 \
		"100 * $(perf_rate 1 retiring_5) / $(perf_rate 1 "$core_cycles_event")"
}

xeon_uncore()
{
	expect_steady package1/upi_bw_read 12800
	expect_steady system/upi_bw_write 12800
	expect_steady package1/mem_bw_read 25600
	expect_steady system/mem_bw_write 25600
	expect_steady system/power_ram 40
	expect_steady package0/cha_ghz 2.2
	expect_as_perf package1/upi_bw_read "$(perf_rate 2 unc_upi_rxl_flits.all_data) * 64 / 9e6"
	expect_as_perf package1/mem_bw_read "$(perf_rate 2 unc_m_cas_count.rd) * 64 / 1e6"
}

big_cpus="0 1 2 3"
intel=l1d_pend_miss.pending,l1d_pend_miss.pending_cycles,$CORE/event=0xc0,cmask=5,name=retiring_5/
xeon=unc_upi_rxl_flits.all_data,unc_m_cas_count.rd
core_cycles=2100 core_cycles_event=cpu_clk_unhalted.distributed uops=uops_retired.slots
case $MACHINE in
qemu-zen*)
	driver="AMD PMU driver" uops=ex_ret_ops intel=
	uncore=amd_l3/event=4,umask=0xff,name=lookups/
	;;
qemu-skylake)
	driver="Skylake events" uops=uops_retired.retire_slots uncore=$xeon
	core_cycles=2600 core_cycles_event=cpu_clk_unhalted.thread_p_any
	;;
qemu-icelake)
	driver="Icelake events" uncore=$xeon
	;;
qemu-alderlake)
	driver="Alderlake Hybrid events" big_cpus="0 1"
	uncore=uops_retired.all
	;;
esac

check "the kernel's driver has the PMU" grep -q "Performance Events:.*$driver" /tmp/boot.log
expect_eq "the machine has SMT, 4 CPUs and no simulator" \
	"$(cat "${SMT%/*}/active") $(nproc) $(grep -c simpmu /proc/modules)" "1 4 0"
check "the NMI watchdog's counter overflows, and interrupts" watchdog_bites

perf_measure "cycles,instructions,$CORE/cpu-cycles,name=user/u,$uops,msr/mperf/,power/energy-pkg/" \
	"$uncore" "$intel" "${intel:+$core_cycles_event}"

pm_load
expect_value cpu1/upc "1750 / 1050" 0.5% "the main job, as soon as the module has loaded"
expect_state upc ok "the default needs no rotation"
pm_write interval_ms 200
core_families
[ -z "$intel" ] || intel_families

pm_write define "metric cha_ghz = uncore_cha@event=0@ / source_count(uncore_cha@event=0@) / duration_time / 1e9
	metric core_c6 = cstate_core@c6\\-residency@ / duration_time / 1e6
	metric package_c6 = cstate_pkg@c6\\-residency@ / duration_time / 1e6
	metric aperf = msr@aperf@ / duration_time / 1e6"
pm_write selected default,mem_bw,l3,power,cha_ghz,core_c6,package_c6,aperf
expect_steady package0/power_pkg 100
expect_as_perf package0/power_pkg "$(perf_rate 0 power/energy-pkg/)"
expect_steady cpu3/aperf 2300
case $MACHINE in
qemu-zen*)
	expect_steady system/l3_miss 15
	expect_as_perf system/l3_accesses "$(perf_rate 0 lookups)"
	expect_status mlp "unavailable: *"
	;;
*)
	expect_steady core1/core_c6 700
	expect_steady package0/package_c6 200
	;;
esac
case $MACHINE,$KERNEL in
qemu-zen4,6.12*)
	expect_steady system/mem_bw_read 12800
	expect_steady system/mem_bw_write 6400
	;;
qemu-skylake,* | qemu-icelake,*)
	xeon_uncore
	;;
qemu-alderlake,*)
	expect_steady system/mem_bw_read 12800
	expect_steady cpu3/upc "600 / 500" 0.5% "a small core has its own encoding"
	expect_as_perf cpu3/upc \
		"$(perf_rate 3 cpu_atom/uops_retired.all/) / ($(perf_rate 3 cpu_atom/cycles/) / 2)"
	expect_steady system/ipc "3600 / 6100" 0.5% "the system sums both kinds"
	;;
esac

pm_write selected default,power_pkg
set_online 2 0
expect_no_data cpu2/upc "an offline CPU has no data"
expect_steady cpu1/upc "1750 / 1050" 0.5% "the others go on"
case $MACHINE in
qemu-skylake | qemu-icelake)
	expect_steady package1/upi_bw_read 12800 1% "so does the uncore that it owned"
	expect_steady system/power_pkg 200
	;;
esac
set_online 2 1
expect_steady cpu2/idle 40 0.5% "it counts again when it is back"

echo off >"$SMT"
expect_becomes cpu0/upc "1500 / 2000" 0.5% "with SMT off, upc is not doubled"
expect_no_data cpu1/upc
echo on >"$SMT"
expect_becomes cpu1/upc "1750 / 1050" 0.5% "with SMT on again, it is"

pm_unload
expect_eq "after an unload, perf has all the general counters but the watchdog's" \
	"$(perf_least_share "$(general_events "$(free_general)")")" 100.00
finish
