#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Machines without the simulator have the PMU that their tests count on.
# machines: nopmu arm64 arm32
# needs: perf

# shellcheck source=/dev/null
. "$(dirname "$0")/../lib.sh"

cycles=$(perf stat -x, -e cycles true 2>&1)
case $MACHINE in
nopmu) expect_match "perf finds no cycle counter" "$cycles" "<not supported>*" ;;
*) expect_match "perf counts cycles" "$cycles" "[1-9]*,cycles,*" ;;
esac
finish
