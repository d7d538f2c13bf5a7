#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The default selection gives what the simulator's rates give, with SMT on and off.
# machines: zen
# smp: 4,threads=2
# needs: perf
# kernels: 6.1 6.12

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/measure.sh"
need_sim

SMT=/sys/devices/system/cpu/smt/control

# Linux 6.1 finds no SMT in QEMU's AMD CPUs; hotplug.sh switches it on Intel's.
threads=$((1 + $(cat ${SMT%/*}/active)))
[ "$KERNEL" = 6.1 ] || expect_eq "the machine has SMT" $threads 2

pm_load
check "a value is there as soon as the module has loaded" is_number "$(value cpu3/upc)"
expect_eq "the defaults" "$(cd "$PM" && cat selected interval_ms cpus reserve enable | xargs)" \
	"default 1000 0-3 2 1"

pm_write interval_ms 100
for cpu in 0 1 2 3; do
	expect_steady cpu$cpu/upc "(1500 + 250 * $cpu) / ((2000 + 100 * $cpu) / $threads)" 0.5%
done
expect_steady cpu3/ipc "1800 / 2300" 0.5%
expect_steady cpu3/ghz 2.3 0.5%
expect_steady cpu3/idle 35 0.5%
expect_steady system/upc "7500 / (8600 / $threads)" 0.2% "a wider scope sums counts, then divides"
expect_steady system/ghz 2.15 0.5% "system/ghz is a mean"
expect_state upc ok
expect_eq "scopes list their CPUs" \
	"$(cd "$PM" && cat cpu2/cpus die0/cpus package0/cpus system/cpus | xargs)" \
	"2 0-3 0-3 0-3"
expect_status upi_bw_read "unavailable: *"
expect_files "an unavailable metric has no value file" !system/upi_bw_read

sim clear
wait_windows 3
expect_eq "by default nothing rotates" "$(sim_sum adds) $(sim_sum rotations)" "0 0"

pm_write selected +upc_thread,+cycles
expect_steady cpu2/upc_thread "2000 / 2200"
expect_steady cpu2/cycles_user 70
expect_steady cpu2/cycles_kernel 30
expect_steady cpu2/cycles_guest 0 0
expect_eq "an AMD guest does not open cycles:G" \
	"$(awk '$1 == "cpu" { print $5 ~ /H/ }' "$SIM/events" | sort -u)" 0

if [ $threads = 2 ]; then
	expect_steady core1/upc "(2000 + 2250) / ((2200 + 2300) / 2)" 0.5%
	echo off >$SMT
	expect_becomes cpu2/upc "2000 / 2200" 0.5% "with SMT off, upc is not doubled"
	expect_steady system/upc "3500 / 4200" 0.5% "and the siblings are left out"
fi

pm_unload
expect_eq "unloading closes every event" "$(sim_sum open)" 0
check "and removes the files" [ ! -e "$PM" ]
finish
