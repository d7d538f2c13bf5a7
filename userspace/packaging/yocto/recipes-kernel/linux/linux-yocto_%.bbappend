# SPDX-License-Identifier: GPL-2.0

FILESEXTRAPATHS:prepend := "${THISDIR}/files:"
SRC_URI += "file://pmetrics.cfg"
