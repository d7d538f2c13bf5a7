#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# PMUs that register after pmetrics has loaded, and that leave.
# machines: icelake
# needs: perf
# kernels: 6.1 6.12

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/measure.sh"
need_sim

sim "uncore_upi: unregister" "cpu: unregister" "power: unregister"
pm_load interval_ms=100 selected=default,power_pkg
expect_status upi_bw_read "unavailable: *uncore_upi*"
expect_status upc "unavailable: *"
expect_steady cpu1/idle 45 1% "what can be counted is"

sim "cpu: register"
check "a core PMU is picked up" eventually has_value cpu1/upc
expect_steady cpu1/upc "1750 / 1050"

sim "uncore_upi: register 700"
check "so are boxes that get their owners late" eventually value_is system/upi_bw_read 25600 1%

sim "power: register"
check "and aliases that are added after the device" eventually value_is system/power_pkg 200 1%

pm_write selected upc
sim "uncore_upi: unregister" "power: unregister"
pm_write selected +upi_bw,+power_pkg
expect_status upi_bw_read "unavailable: *uncore_upi*" "a PMU that has left is missed"

# In this order each gets a type that the other had.
sim "power: register" "uncore_upi: register"
check "PMUs return under other types" eventually value_is system/upi_bw_read 25600 1%
expect_steady system/power_pkg 200

pm_unload
sim "power: unregister"
sim "power: register 2000" &
eventually [ -e /sys/bus/event_source/devices/power ] || die "register a PMU"
pm_load interval_ms=100 selected=power_pkg
wait $!
check "one that came just before the load gets its owners later" \
	eventually value_is system/power_pkg 200 1%
finish
