#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The test of the kernel's x86 drivers, on the oldest kernel.
# machines: qemu-zen3 qemu-zen4 qemu-skylake qemu-icelake qemu-alderlake
# kernels: 6.1
# needs: perf reader
# suite: all

# shellcheck source=/dev/null
. "$(dirname "$0")/drivers.sh"
