#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# All five families at once on Ice Lake, against the simulator's rates.
# machines: icelake
# needs: perf
# kernels: 6.1 6.12

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/measure.sh"
need_sim

# For each window, the sum of cpu1/ilp_inst_ret_N and how many coverages they have
breakdowns()
{
	awk '/^cpu1\/ilp_inst_ret/ { sum[$5] += $2; kinds[$5] += !seen[$5, $4]++; n[$5]++ }
		END { for (w in sum) if (n[w] == 6) printf "%.3f %d\n", sum[w], kinds[w] }' \
		/tmp/steady | sort -u
}

sim "cpu: shares 30 10"
pm_load interval_ms=300 selected=cycles,ilp,mlp,upi_bw,default
wait_windows 2
sim clear

# SCOPE, how many CPUs it has, and the sum of their numbers
for members in "cpu3 1 3" "core0 2 1" "package1 2 5" "system 4 6"; do
	# shellcheck disable=SC2086
	set -- $members
	cycles="(2000 * $2 + 100 * $3)"
	expect_steady "$1/upc" "0.9 * (1500 * $2 + 250 * $3) / (0.9 * $cycles / 2)" 1% "$1/upc"
	expect_steady "$1/ipc" "(1200 * $2 + 200 * $3) / $cycles" 1% "$1/ipc"
	expect_steady "$1/ghz" "0.9 * $cycles / $2 / 1000" 1% "$1/ghz leaves guests out"
	expect_steady "$1/mlp" "(900 * $2 + 30 * $3) / (300 * $2 / 2)" 1% "$1/mlp"
	expect_steady_count "$1/cycles_total" "$cycles * 1e6" 1% "$1/cycles_total"
	expect_steady "$1/cycles_user" 63
	expect_steady "$1/cycles_kernel" 27
	expect_steady "$1/cycles_guest" 10
	for metric in idle ilp_idle; do
		expect_steady "$1/$metric" "50 - 5 * $3 / $2" 1% "$1/$metric"
	done
	expect_steady "$1/ilp_inst_ret_0" "100 - 100 * 1500 * $2 / $cycles" 1% "$1/ilp_inst_ret_0"
	for bucket in 1:400 2:500 3:300 4:200 5:100; do
		file=$1/ilp_inst_ret_${bucket%:*}
		expect_steady "$file" "100 * ${bucket#*:} * $2 / $cycles" 1% "$file"
	done
done
expect_steady package0/upi_bw_read 12800
expect_steady package1/upi_bw_write 6400
expect_steady system/upi_bw_read 25600

expect_state ilp_inst_ret_0 "scaled: *"
expect_state upi_bw_read ok "the uncore is planned on its own, and does not rotate"
expect_eq "the ilp buckets share a set, and add up" "$(breakdowns)" "100.000 1"
expect_eq "perf stat counts all the time" "$(perf_shares spin user 700)" "100.00 100.00"
expect_eq "perf's multiplexing timer has not run" "$(sim_sum rotations) $(sim_sum refusals)" "0 0"
sim clear
wait_windows 2
expect_eq "two general counters stay free" "$(sim_max most_general cpu)" 6
finish
