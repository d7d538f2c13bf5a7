# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# What must be gone once pmetrics is unloaded. Needs kmemleak.

KMEMLEAK=/sys/kernel/debug/kmemleak

expect_no_leaks()
{
	expect_eq "no event is left open" "$(sim_sum open)" 0
	check "no file is left" [ ! -e "$PM" ]

	# kmemleak reports what is five seconds old, and the same in two scans.
	sleep 5
	{ echo scan >$KMEMLEAK && echo scan >$KMEMLEAK; } || die "scan for leaks"
	expect_eq "no memory is leaked" "$(head -n 100 $KMEMLEAK)" ""
}
