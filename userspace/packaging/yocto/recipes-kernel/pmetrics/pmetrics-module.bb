# SPDX-License-Identifier: GPL-2.0

SUMMARY = "Kernel module for performance metrics in sysfs"

require pmetrics.inc
inherit module

# Absolute paths of definitions files to embed
PMETRICS_PACKS ?= ""
EXTRA_OEMAKE += "PACKS='${PMETRICS_PACKS}'"

RPROVIDES:${PN} += "kernel-module-pmetrics"
