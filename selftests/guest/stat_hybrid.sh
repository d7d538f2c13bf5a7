#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A command and a cgroup that run on both kinds of core, on Intel's driver.
# machines: qemu-alderlake
# needs: reader

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/cgroups.sh"

big=0 little=$(($(nproc) - 1))
pm_load interval_ms=100 selected=ipc,mips,busy "define=metric mips = instructions / cpu_time / 1e6"
wait_windows 2
big_mips=$(value cpu$big/mips) little_mips=$(value cpu$little/mips)
check "the two kinds of core differ" not near "$big_mips" "$little_mips" 10%

for cpu in $big $little; do
	measure -M mips -- taskset -c "$cpu" spin user 100
	expect_near "a command on cpu$cpu has that CPU's rate" "$(field command mips)" \
		"$(value "cpu$cpu/mips")" 2%
done

mkdir "$CG/both"
both="taskset -c $big spin user 200; taskset -c $little spin user 200"
measure -M mips -- sh -c "$both"
expect_near "one on both has their mean" "$(field command mips)" "($big_mips + $little_mips) / 2" 2%
expect_eq "and is not scaled for the time on the other kind" "$(field command mips state)" ok
measure -M mips -G both -- sh -c "echo 0 >$CG/both/cgroup.procs; $both"
expect_near "so has a cgroup" "$(field /both mips)" "($big_mips + $little_mips) / 2" 2%
finish
