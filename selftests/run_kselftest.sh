#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Run the installed guest tests on a real machine, as root, and print KTAP.
# Only those that name "board" among their machines can run outside QEMU.

SELFTESTS=$(cd "$(dirname "$0")" && pwd)
export SELFTESTS MACHINE=board KERNEL=board PATH="$SELFTESTS/bin:$PATH"
# shellcheck source=/dev/null
. "$SELFTESTS/lib.sh"

[ "$(id -u)" = 0 ] || die "the tests must run as root"
[ ! -e "$PM" ] || die "the tests load pmetrics themselves: unload it first"
log=$(mktemp) || exit
trap 'rm -f "$log"' EXIT

ktap_start
for test in "$SELFTESTS"/guest/*.sh; do
	name=$(basename "$test" .sh)
	if ! grep '^# machines:' "$test" | grep -qw board; then
		skip "$name" "needs QEMU or the simulator"
		continue
	fi
	sh "$test" >"$log" 2>&1
	status=$?
	sed 's/^/  /' "$log"
	if [ $status = 0 ] && grep -q '^1\.\.[1-9]' "$log"; then
		pass "$name"
	else
		fail "$name"
	fi
	[ ! -e "$PM" ] || pm_unload
done
finish
