# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Fault injection, through tools/sweep.c. Needs the debug or the gcov kernel.

# shellcheck source=/dev/null
. "$(dirname "$0")/../lib.sh"
# shellcheck source=/dev/null
. "$(dirname "$0")/lib/leaks.sh"

FAULTS=/sys/kernel/debug

prepare_faults()
{
	local cache

	# The checkers' own allocations are not to be counted.
	for cache in /sys/kernel/slab/*; do
		case $cache in
		*/kmemleak_* | */debug_objects_cache) ;;
		*) echo 1 >"$cache/failslab" || die "let $cache fail" ;;
		esac
	done
	echo Y >$FAULTS/failslab/cache-filter
	echo Y >$FAULTS/failslab/task-filter
	echo 100 >$FAULTS/failslab/probability
	echo 0 >$FAULTS/failslab/verbose
	echo 0 >$FAULTS/fail_page_alloc/min-order
	echo 0 >$FAULTS/fail_page_alloc/verbose
}

# sweep_changes KIND SAMPLES CHANGE...
sweep_changes()
{
	local kind="$1" samples="$2" change output

	shift 2
	for change; do
		if output=$(sweep "$change" "$kind" "$samples" "${SEED:-1}" 2>&1) &&
		   matches "$output" "[1-9]*"; then
			pass "$change, failing $kind: $output"
		else
			fail "$change, failing $kind" "$output"
			rmmod pmetrics 2>/dev/null
		fi
	done
}
