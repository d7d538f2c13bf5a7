#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Few counters, and events that need particular ones.
# machines: icelake
# needs: perf

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/measure.sh"
need_sim

# undisturbed NAME: for some windows, all that we enable fits
undisturbed()
{
	wait_windows 1
	sim clear
	wait_windows 2
	expect_eq "$1" "$(sim_sum rotations) $(sim_sum refusals)" "0 0"
}

pm_load interval_ms=200 selected=ilp
expect_state ilp_inst_ret_0 ok "on Ice Lake, ilp fits alone"
pm_write selected cycles,default
expect_state cycles_user ok "and so do cycles and default together"

# Events 0xd0 to 0xd5 fit only the first four of the eight counters.
text=
for n in 0 1 2 3 4 5; do
	sim "cpu: rate 0xd$n 1${n}M"
	text="$text metric d$n = cpu@event=0xd$n@ / duration_time / 1e6;"
done
pm_write define "$text"

sim "uncore_imc: constraint 0xff 0x100000000" "uncore_imc: rate 0xff 1G"
pm_write define "metric box_ghz = uncore_imc@event=0xff@ / duration_time / 4e9
	$(seq 6 | sed 's/.*/metric box& = uncore_imc@event=&@/')"
pm_write selected 'box*'
expect_state box6 "scaled: *" "six events rotate on a box's four counters"
expect_state box_ghz ok "but not the one on its fixed counter"
expect_steady package1/box_ghz 1

pm_write selected 'd[0-5]'
expect_steady cpu1/d0 10
expect_steady cpu1/d5 15
expect_state d5 "scaled: *" "six events rotate over the counters that take them"
undisturbed "without perf's help"
expect_eq "two of those four stay free" "$(sim_max most_general cpu)" 2
pm_unload

sim_switch skylake
pm_load cpuid=GenuineIntel-6-55-4 interval_ms=200
expect_state upc ok "on Skylake, default fits"
pm_write selected cycles
expect_state cycles_user "estimated: *reserve*1*" "cycles is estimated, and says what would fit"
expect_steady cpu1/cycles_user 70
pm_write reserve 1
expect_state cycles_user ok "which it does"
pm_write reserve 2

pm_write selected default,cycles
expect_state ipc ok "ipc does not rotate, though the watchdog has the fixed counter for cycles"
expect_steady cpu1/ipc "1400 / 2100"
expect_steady cpu1/upc "1750 / 1050"
pm_write selected default,branch
expect_state branch_miss "scaled: *" "but cycles rotate if a metric needs their counter"
sim "cpu: watchdog off"
pm_write reserve 2
pm_write selected cycles,default,branch
expect_state ipc ok "with both on fixed counters, ipc never rotates"
expect_state branch_miss "scaled: *"
expect_steady cpu1/ipc "1400 / 2100"
expect_steady cpu1/branch_miss_pki "8 / 1.4"
undisturbed "and every set fits beside them"
expect_eq "with two general counters free" "$(sim_max most_general cpu)" 2
sim "cpu: watchdog 0x3c"
pm_write reserve 2

pm_write selected ilp
expect_state ilp_inst_ret_0 "estimated: *"
expect_state ilp_inst_ret_5 "scaled: *"
expect_steady cpu1/ilp_inst_ret_0 "100 - 100 * 1500 / 2600"
expect_steady system/ilp_inst_ret_2 "100 * 2000 / 10600"
undisturbed "every set fits"
expect_eq "in two counters" "$(sim_max most_general cpu)" 2
expect_eq "perf stat counts all the time" "$(perf_shares spin user 500)" "100.00 100.00"
pm_write interval_ms 10
expect_state ilp_inst_ret_5 "*window*ms*" "the status says that rotation lengthens the window"
pm_unload

sim_switch broadwell
pm_load cpuid=GenuineIntel-6-3D-4 interval_ms=200 selected=mlp reserve=0
expect_state mlp "estimated: *" "on Broadwell, mlp is estimated whatever the reserve"
expect_steady cpu1/mlp "930 / 150"
undisturbed "its two events take turns"
finish
