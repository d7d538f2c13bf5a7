#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The rest of the catalog, on each vendor's PMUs, against the simulator's rates.
# machines: icelake
# needs: perf

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/measure.sh"
need_sim

# expect_all MACHINE FILE=WANTED...
expect_all()
{
	machine=$1
	shift
	for pair; do
		expect_steady "${pair%=*}" "${pair#*=}" 1% "$machine: ${pair%=*}"
	done
}

pm_load interval_ms=200 selected=branch,cache,tlb,stall,smi
expect_all icelake cpu0/branch_miss=2 cpu0/branch_miss_pki=8/1.2 cpu0/cache_miss=10 \
	cpu0/cache_miss_pki=5/1.2 cpu0/l1d_miss=3 cpu0/l1d_miss_pki=15 cpu0/l1i_miss_pki=2/1.2 \
	cpu0/llc_miss=20 cpu0/llc_miss_pki=4/1.2 cpu0/dtlb_miss=0.4/6 cpu0/dtlb_miss_pki=0.4/1.2 \
	cpu0/itlb_miss_pki=0.05/1.2
expect_steady_count cpu0/smi_count 1000 1%
expect_steady_count system/smi_count 1000 1% "an SMI counts once, though every CPU sees it"
expect_status stall_back "unavailable: *stalled-cycles-backend*" \
	"a generic event that the driver lacks is named"

sim "uncore_m2m: rate 0xff2a 30M" "uncore_m2m: rate 0xff2b 10M" "uncore_m2m: rate 0x012e 4M" \
	"uncore_cha: rate 0x0354 1M" "uncore_cha: rate 0xc816fe00000136 2200M" \
	"uncore_cha: rate 0xc816fe00000135 10M"
pm_write selected cstate,dir,miss_lat_loc,perf_default
expect_all icelake package1/cstate_c0=5/8 system/cstate_c0=10/8 package1/cstate_c6=2/8 \
	system/cstate_c6=4/8 system/dir_lookup_hits=75 package0/dir_update_bw=640 \
	package0/miss_lat_loc=100 system/miss_lat_loc=100 system/CPUs_utilized=4 \
	cpu0/branch_frequency=400 system/branch_frequency=400 cpu0/itlb_miss_rate=5
pm_unload

sim_switch broadwell
# With the usual reserve their events would take turns, and a difference be only an estimate.
pm_load cpuid=GenuineIntel-6-3D-4 interval_ms=200 reserve=0 selected=transaction
expect_all broadwell cpu0/tsx_transactional_cycles=20 cpu0/tsx_aborted_cycles=5 \
	cpu0/tsx_cycles_per_transaction=200
expect_status tsx_cycles_per_elision "unavailable: *el-start*" "what is missing is not shown as 0"
expect_files "a CPU has no metric of another" !metrics/dtlb_l1_miss !metrics/miss_lat_loc
pm_unload

sim_switch neoverse
pm_load cpuid=0x00000000410fd470 interval_ms=200 selected=topdown
expect_all neoverse cpu0/topdown_retiring=15 cpu0/topdown_bad_spec=3 cpu0/topdown_frontend=32 \
	cpu0/topdown_backend=50 cpu0/topdown_fetch_latency=15 cpu0/topdown_fetch_bandwidth=17
pm_unload

sim_switch sapphirerapids
pm_load cpuid=GenuineIntel-6-8F-8 interval_ms=200 selected=mem_bw
expect_all sapphirerapids package0/mem_bw_read=25600 system/mem_bw_write=25600
pm_unload

sim_switch zen4
sim "pmu power_core scope=core" "format event=config:0-7" "event energy-core event=0x01" \
	"rate 1 21474836480" register
pm_load cpuid=AuthenticAMD-25-11-1 interval_ms=200 selected=mem_bw,l3,power,stall,power_core
expect_all zen4 core1/power_core=5 system/power_core=10
expect_all zen4 package0/mem_bw_read=12800 package0/mem_bw_write=6400 system/mem_bw_total=38400 \
	die0/l3_accesses=2e8 system/l3_miss=15 package1/power_pkg=100 cpu0/stall_front=15
expect_status power_ram "unavailable: *energy-ram*" "so is an alias"
pm_unload

sim_switch alderlake
pm_load cpuid=GenuineIntel-6-97-2 interval_ms=200 selected=mem_bw
expect_all alderlake package0/mem_bw_read=12800 package0/mem_bw_write=6400
pm_unload

sim_switch imx8mm
pm_load cpuid=0x00000000410fd030 interval_ms=200 selected=default,mem_bw,branch
expect_all imx8mm system/mem_bw_read=1600 system/mem_bw_write=800 cpu0/branch_miss=2 cpu0/ipc=0.6
expect_files "a PMU of the whole system is in no package" !package0/mem_bw_read
expect_status upc "unavailable: *op_retired*ipc*" "upc points to ipc"
pm_write selected topdown
expect_status topdown_backend "unavailable: *stall*" "topdown points to stall"
finish
