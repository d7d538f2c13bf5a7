# SPDX-License-Identifier: GPL-2.0
include $(BR2_EXTERNAL_PMETRICS_PATH)/package/pmetrics/pmetrics.mk
