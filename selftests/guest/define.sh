#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Definitions through sysfs: values as printed, metrics/, and refusals.
# machines: nopmu board
# needs: perf

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/measure.sh"

# prints FORMULA TEXT
prints()
{
	pm_write define "metric m = $1"
	expect_match "$1 gives $2" "$(value cpu0/m)" "$2"
}

pm_load interval_ms=100 selected=m 'define=metric m = 0'
prints "0" 0.000000
prints "1 - 1.5" -0.500000
prints "3.25e-9" 0.00000000325000
prints "2 / 3" 0.666667
prints "1e20" 100000000000000000000.000000
prints "d_ratio(5, 0)" 0.000000
prints "1 if 1 else 1 / 0" 1.000000
prints "1923 / 0" "*No data available"
expect_status m "no-data: *undefined*"
prints "1e30 * 1e30" "*No data available"
expect_status m "no-data: *overflow*"
prints "#num_cpus_online" "$(grep -c '^cpu[0-9]' /proc/stat).000000"
prints "2 if has_event(no_such_pmu@event=1@) else 3" 3.000000

pm_write define "metric m = 3 / 8
	unit 100%
	groups first, second
	description Three eighths; of <what> & why, 100%s
metric twice = 2 * m"
pm_write selected +twice
expect_eq "a value has the unit's factor" "$(value cpu0/m)" 37.500000
expect_eq "a metric that names it does not see that" "$(value cpu0/twice)" 0.750000
expect_eq "formula" "$(value metrics/m/formula)" "3 / 8"
expect_eq "unit" "$(value metrics/m/unit)" %
expect_match "groups" "$(value metrics/m/groups)" "first*second"
expect_eq "description" "$(value metrics/m/description)" "Three eighths; of <what> & why, 100%s"
pm_write define "metric m = 4"
expect_eq "a new definition reaches those that name it" "$(value cpu0/twice)" 8.000000

expect_refused define "metric m = 5
metric fresh = 1 + * 2" "line 2, column 20: *" "an error has its line and column"
expect_eq "the lines before it are not applied" "$(value cpu0/m)" 4.000000
expect_refused define "metric fresh = 1; metric bad = cycels" "*column 32: *cycels*"
expect_files "nor is any metric added" !metrics/fresh !metrics/bad
expect_refused define "metric cpus = 1" "*cpus*" "cpus is no metric's name"
expect_refused define "metric precise = cycles:p" "*needs sampling*" "precise events are refused"
finish
