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
expect_becomes system/upi_bw_read 25600 1% "so are boxes that get their owners late"

sim "power: register"
expect_becomes system/power_pkg 200 1% "and aliases that are added after the device"

pm_write selected upc
sim "uncore_upi: unregister" "power: unregister"
pm_write selected +upi_bw,+power_pkg
expect_status upi_bw_read "unavailable: *uncore_upi*" "a PMU that has left is missed"

# In this order each gets a type that the other had.
sim "power: register" "uncore_upi: register"
expect_becomes system/upi_bw_read 25600 1% "PMUs return under other types"
expect_steady system/power_pkg 200

pm_unload

# Four memory controllers of 100 million reads a second on each package, one at a time
sim "uncore_imc: unregister"
pm_load interval_ms=100 history=600 selected=mem_bw_read,upi_bw_read,controllers \
	"define=metric controllers = source_count(mem_reads)"
check "boxes that were there at load are not waited for" has_value system/upi_bw_read
for box in 0 1 2 3; do
	sim "uncore_imc_$box: register"
	[ $box = 3 ] || sleep 1
done
last=$(now_ms)
expect_state mem_bw_read "no-data: *still arriving*" "while boxes arrive, their sum has no data"
check "other PMUs go on" eventually has_value system/upi_bw_read
eventually has_value system/mem_bw_read
check "it has none until 3 s after the last" [ $(($(now_ms) - last)) -ge 2900 ]
expect_steady system/mem_bw_read 51200 1% "and no window shows a part of it"
expect_eq "nor did one before" "$(strays system/mem_bw_read 51200 20)" ""
expect_eq "nor a part of their number" "$(strays system/controllers 4 0)" ""
pm_unload

sim "power: unregister"
sim "power: register 2000" &
eventually [ -e /sys/bus/event_source/devices/power ] || die "register a PMU"
pm_load interval_ms=100 selected=power_pkg
wait $!
expect_becomes system/power_pkg 200 1% "one that came just before the load gets its owners later"
finish
