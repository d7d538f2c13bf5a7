#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# debugfs promises no format, but each file must tell what it is for.
# machines: zen
# smp: 4,threads=2
# needs: perf

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/measure.sh"
need_sim

DEBUG=/sys/kernel/debug/pmetrics

pm_load interval_ms=100
wait_windows 2
check "values has a value with its unit" \
	within_windows grep -q 'cpu3.*ipc.*0\.7.*insn/cycle' $DEBUG/values
check "plan has the encodings" grep -q 0xc1 $DEBUG/plan
check "pmus has the PMUs" grep -q amd_l3 $DEBUG/pmus
expect_eq "cost has each CPU's samples" "$(awk 'NR > 1 && $2 { print $1 }' $DEBUG/cost | xargs)" \
	"0 1 2 3"
pm_write enable 0
check "they can be read while nothing runs" sh -c "cat $DEBUG/* >/dev/null"
pm_unload
check "they go with the module" [ ! -e $DEBUG ]
finish
