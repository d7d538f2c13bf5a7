#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A load or a write that cannot get memory or an event is made in full or not at
# all. This fails a few seeded places in each; faults_all fails every one.
# machines: plain
# kernels: debug
# timeout: 900

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/sweep.sh"

prepare_faults
sweep_changes slab 2 selected interval_ms cpus reserve enable disable define redefine gather \
	alarm undefine load frozen insmod
sweep_changes event 2 insmod reserve
sweep_changes busy 1 selected reserve
pm_unload
expect_no_leaks
finish
