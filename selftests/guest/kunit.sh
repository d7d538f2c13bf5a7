#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The KUnit suites of module/tests, with one result for each case.
# kernels: debug
# timeout: 600

# shellcheck source=/dev/null
. "$(dirname "$0")/../lib.sh"

insmod /lib/modules/pmetrics_kunit.ko || die "load the suites"
for results in /sys/kernel/debug/kunit/*/results; do
	suite=${results%/results}
	suite=${suite##*/}
	failed=
	# Four blanks lead a case's result, and none the suite's.
	grep -E '^(    )?(not )?ok ' "$results" >/tmp/results
	while IFS= read -r line; do
		case $line in
		"    ok "*) pass "$suite: ${line#*ok * }" ;;
		*"not ok "*)
			fail "$suite: ${line#*ok * }"
			failed=1
			;;
		esac
	done </tmp/results
	grep -q '^ok ' /tmp/results || failed=1
	[ -z "$failed" ] || fail "$suite" "$(cat "$results")"
done
finish
