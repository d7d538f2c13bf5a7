#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A 32-bit kernel: wide arithmetic, the real ARMv7 driver and a 32-bit reader.
# machines: arm32
# needs: reader
# suite: all

# shellcheck source=/dev/null
. "$(dirname "$0")/../lib.sh"

pm_load interval_ms=500
pm_write define 'metric rate = cycles / duration_time
metric wide = 4294967297 * 4294967299 * 1000003 / 8589934592
metric rest = (4294967297 * 1000003) % 4294967291
metric third = -1 / 3'
pm_write selected rate,wide,rest,third
wait_windows 2

expect_eq "the guest is 32-bit" "$(uname -m)" armv7l
expect_value cpu1/rate 1e9 5% "QEMU's cycles tick at 1 GHz"
expect_value system/rate 2e9 5% "the system sums both CPUs"
wide=$(echo 'scale=6; 4294967297 * 4294967299 * 1000003 / 8589934592' | bc)
expect_eq "a product passes 64 bits" "$(cat "$PM/cpu0/wide")" "$wide"
expect_eq "a remainder passes 32 bits" "$(cat "$PM/cpu0/rest")" \
	"$((4294967297 * 1000003 % 4294967291)).000000"
expect_eq "a fraction keeps its sign" "$(cat "$PM/cpu0/third")" -0.333333
expect_match "the reader decodes the records" \
	"$(pmetrics show wide --format csv)" "*,$wide*"
finish
