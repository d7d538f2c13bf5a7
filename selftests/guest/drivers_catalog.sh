#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The catalog's groups on the kernel's own x86 drivers and QEMU's model of the hardware,
# against what perf counts under its own names for the events.
# machines: qemu-zen4 qemu-icelake
# also: qemu-zen3 qemu-skylake qemu-alderlake
# needs: perf reader
# shellcheck shell=dash

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/drivers.sh"

# sample GROUPS FILE=FORMULA...: select the groups, and compare each file with a formula
# in which {EVENT} is perf's rate on cpu1, and {EVENT@N} that on cpuN.
sample()
{
	local groups="$1" pair formula event cpu

	shift
	# Or perf would have to take turns with us, and estimate.
	pm_write enable 0
	perf_measure "$(echo "$*" | grep -o '{[^}@]*' | cut -c 2- | sort -u | paste -s -d ,)"
	pm_write selected "$groups"
	pm_write enable 1
	for pair; do
		formula=${pair#*=}
		while [ "${formula#*\{}" != "$formula" ]; do
			event=${formula#*\{} cpu=1
			event=${event%%\}*}
			[ "${event#*@}" = "$event" ] || cpu=${event#*@}
			formula=${formula%%\{*}$(perf_rate "$cpu" "${event%@*}")${formula#*\}}
		done
		expect_as_perf "${pair%%=*}" "$formula"
	done
}

zen()
{
	sample br "cpu1/br_taken_mispred=100 * {ex_ret_brn_tkn_misp} / {ex_ret_brn_tkn}" \
		"cpu1/br_far_retired={ex_ret_brn_far}"
	sample ldst,l3_hits "cpu1/ldst_insn_bt_st={instructions} / {ls_dispatch.store_dispatch}"
	expect_steady system/l3_hits 85
	tlb=ls_l1_d_tlb_miss.tlb_reload_2m_l2
	sample dtlb_l2_2mb,itlb \
		"cpu1/dtlb_l2_2mb_miss=100 * {${tlb}_miss} / ({${tlb}_hit} + {${tlb}_miss})"
}

# On Ice Lake, with the rates of its machine file
topdown_by_arithmetic()
{
	pm_write selected default
	pm_write selected +topdown,+br,+l2
	expect_steady cpu1/topdown_retiring "100 * 1750 / 10500" 0.1%
	expect_steady cpu1/topdown_frontend "100 * (2600 - 20) / 10500" 0.1%
	expect_steady cpu1/topdown_backend "100 * (5100 + 5 * 9) / 10500" 0.1%
	expect_steady cpu1/topdown_bad_spec "100 * 1025 / 10500" 0.1%
	expect_steady system/topdown_retiring "100 * 7500 / 43000" 0.1%
	expect_steady cpu1/topdown_fetch_latency "100 * (5 * 300 - 20) / 10500" 0.1%
	expect_steady cpu1/topdown_branch_mispredicts "100 * 1025 / 10500 * 8 / 9" 0.1%
	expect_steady cpu1/topdown_memory_bound "49 * 600 / (1100 + 200 / 6)" 0.1%
	expect_steady cpu1/topdown_heavy_operations "100 / 6 * (110 / 2500 + 50 / 500)" 0.1%
	expect_steady system/br_total_retired 1600e6 0.1%
	expect_steady core1/br_total_mispred 2 0.1%
	expect_steady cpu1/upc "1750 / 1050" 0.5% "the default goes on"

	check "over 150 metrics can be counted" \
		test "$(cat "$PM"/metrics/*/status | grep -vc ^unavailable)" -gt 150
	pmetrics stat -a -M topdown -o /tmp/tree -- sleep 1
	sed 's/^/# /' /tmp/tree
	expect_eq "stat prints a tree" \
		"$(grep -A 2 -w topdown_backend /tmp/tree | grep -o ' *topdown_[a-z_]*' |
			awk '{ at = index($0, "t"); top = top ? top : at; printf "%s:%d ", $1, (at > top) }')" \
		"topdown_backend:0 topdown_core_bound:1 topdown_memory_bound:1 "
}

intel()
{
	sample br "cpu1/br_taken_retired={br_inst_retired.near_taken}" \
		"cpu1/br_far_insn_between_branches={instructions} / {br_inst_retired.far_branch}"
	sample l2 "cpu1/l2_totals_in={l2_lines_in.all}" \
		"cpu1/l2_rfo_hits=100 * {l2_rqsts.rfo_hit} / ({l2_rqsts.rfo_hit} + {l2_rqsts.rfo_miss})"
	sample ldst,fpu_256,swpf_bkdwn_t0 "cpu1/ldst_atomic_lds={mem_inst_retired.lock_loads}" \
		"cpu1/fpu_256_single_flops=8 * {fp_arith_inst_retired.256b_packed_single}" \
		"cpu1/swpf_bkdwn_t0_rate={sw_prefetch_access.t0}"
	sample residency "core1/residency_core_c6=100 * {cstate_core/c6-residency/@2} / {msr/tsc/@2}"
	expect_steady core1/residency_core_c6 "100 * 700 / 2000"
	expect_steady system/residency_pkg_c6 "100 * 200 / 2000"
}

xeon()
{
	sample mem_numa,mem_sat,cpu_power_ram "package1/cpu_power_ram={power/energy-ram/@2}" \
		"package1/mem_remote_read=64e-6 * {unc_cha_requests.reads_remote@2}" \
		"package1/mem_sat=100 * {$1@2} / {unc_cha_clockticks@2}"
}

# The naps on cpu1 are nearly all of its switches. QEMU runs one CPU at a time, so the
# polling of expect_steady would cost it some, and this sleeps through the window instead.
switches()
{
	local rate

	taskset -p 1 $$ >/dev/null
	taskset 2 spin naps 60000 &
	pm_write enable 0
	perf_measure context-switches,instructions,cycles
	rate=$(perf_rate 1 context-switches)
	pm_write selected cs_rate,cs_instr,cs_cycles
	pm_write enable 1
	sleep 1
	# shellcheck disable=SC2046
	set -- $(cd "$PM/cpu1" && cat cs_rate cs_instr cs_cycles)
	kill $!
	expect_near "cs_rate is perf's" "$1" "$rate" 1%
	expect_near "so is cs_instr" "$2" "$(perf_rate 1 instructions) / $rate" 1%
	expect_near "and cs_cycles" "$3" "$(perf_rate 1 cycles) / $rate" 1%
}

icelake_platform()
{
	local hits=unc_m2m_directory_hit.dirty_i/umask=0xff/@2
	local misses=unc_m2m_directory_miss.dirty_i/umask=0xff/@2
	local updates="{unc_m2m_directory_update.any@2} + {unc_cha_dir_update.ha/umask=3/@2}"

	# perf 6.1's data lacks the umask that picks a C-state.
	sample dir,cstate "package1/dir_lookup_hits=100 * {$hits} / ({$hits} + {$misses})" \
		"package1/dir_update_bw=64e-6 * ($updates)" \
		"package1/cstate_c0={uncore_pcu/config=0x4080/@2} / {unc_p_clockticks@2}" \
		"package0/cstate_c3={uncore_pcu/config=0x8080/@0} / {unc_p_clockticks@0}"
	sample transaction,smi "cpu1/tsx_transactional_cycles=100 * {cycles-t} / {cycles}" \
		"cpu1/tsx_aborted_cycles=100 * ({cycles-t} - {cycles-ct}) / {cycles}" \
		"cpu1/tsx_cycles_per_transaction={cycles-t} / {tx-start}"
	perf_measure msr/smi/
	expect_steady_count system/smi_count "$(perf_rate 1 msr/smi/)" 1% "SMIs are as perf counts them"
}

pm_load interval_ms=400 selected=freq
expect_steady cpu1/freq_busy "2000 * 2100 / 1100" 0.1%
expect_steady system/freq_avg 2150 0.1%
expect_steady system/freq_tsc 2000 0.1%
sample cpu_power_pkg,branch_frequency "package0/cpu_power_pkg={power/energy-pkg/@0}" \
	"cpu1/branch_frequency=1e-6 * {branches}"
expect_steady package0/cpu_power_pkg 100

case $MACHINE in
qemu-zen3)
	zen
	pm_write selected topdown
	expect_status topdown_retiring "unavailable: *stall*" "without slots, topdown points to stall"
	;;
qemu-zen4)
	zen
	pm_write selected topdown
	expect_steady cpu1/topdown_retiring "100 * 1750 / 12600" 0.1%
	expect_steady cpu1/topdown_frontend "100 * 3100 / 12600" 0.1%
	expect_steady cpu1/topdown_backend "100 * 6150 / 12600" 0.1%
	expect_steady cpu1/topdown_bad_spec "100 * 350 / 12600" 0.1%
	expect_steady cpu1/topdown_smt "100 * 1250 / 12600" 0.1%
	;;
qemu-skylake)
	intel
	xeon unc_cha_fast_asserted.vert
	any="({cpu_clk_unhalted.thread_p_any@0} + {cpu_clk_unhalted.thread_p_any}) / 2"
	port=uops_dispatched_port.port_5 uops=uops_retired.retire_slots
	sample topdown_l1,port_5 "core0/port_5=100 * ({$port@0} + {$port}) / ($any)" \
		"core0/topdown_retiring=100 * ({$uops@0} + {$uops}) / (4 * $any)"
	expect_files "with SMT, a thread has no share of the slots" \
		!cpu1/topdown_retiring !cpu1/port_5
	echo off >"$SMT"
	expect_becomes cpu0/topdown_retiring "100 * 1500 / 8000" 0.5% "without SMT it has"
	echo on >"$SMT"
	;;
qemu-icelake)
	topdown_by_arithmetic
	intel
	xeon unc_cha_distress_asserted.vert
	icelake_platform
	tor=unc_cha_tor_occupancy.ia_miss_drd_local misses=unc_cha_tor_inserts.ia_miss_drd_local
	sample ports,miss_lat,mem_bw_pmm \
		"cpu1/port_4_9=100 * {uops_dispatched.port_4_9} / {cpu_clk_unhalted.distributed}" \
		"package1/miss_lat_loc={$tor@2} / {$misses@2} / 2.2" \
		"system/miss_lat_loc=({$tor@0} + {$tor@2}) / ({$misses@0} + {$misses@2}) / 2.2" \
		"package0/mem_bw_pmm_write=64e-6 * {unc_m_pmm_wpq_inserts@0}"
	;;
qemu-alderlake)
	intel
	sample topdown_l1 "cpu1/topdown_retiring=100 * {uops_retired.slots} / {topdown.slots_p}" \
		"cpu3/topdown_backend=100 * {cpu_atom/topdown_be_bound.all/@3} / (5 * {cpu_atom/cycles/@3})"
	;;
esac
switches
finish
