#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Fails each allocation and each event creation of a load, and of every kind of
# write, in turn. That takes hours under KASAN, so poisoned slabs stand in for it.
# machines: plain
# kernels: gcov
# cmdline: kmemleak=on slab_debug=FZP
# timeout: 14400
# suite: all

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/sweep.sh"

prepare_faults
for kind in event busy slab; do
	sweep_changes $kind 0 selected interval_ms cpus reserve enable redefine alarm undefine insmod
done
sweep_changes slab 0 disable define gather load frozen
sweep_changes page 0 selected
pm_unload
expect_no_leaks
finish
