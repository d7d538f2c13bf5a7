#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# With QEMU at four cycles an instruction, the real driver's IPC is 0.25.
# machines: arm64-icount
# needs: perf

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/measure.sh"
need "QEMU's instruction clock" [ "$MACHINE" = arm64-icount ]

pm_load interval_ms=50
expect_status upc "unavailable: *op_retired*ipc*"

# Guest time passes only as instructions run, so waiting on a busy CPU is slow.
spin user 300
diag "ipc: $(past cpu0/ipc | cut -d ' ' -f 2 | xargs)"
busy=$(past cpu0/ipc | awk '$2 > 0.25 * 0.999 && $2 < 0.25 * 1.001' | wc -l)
check "the windows of a busy CPU are within 0.1%" [ "$busy" -ge 3 ]
expect_eq "none is higher" "$(past cpu0/ipc | awk '$2 > 0.25 * 1.001')" ""
finish
