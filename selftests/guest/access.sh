#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Who may read and write what, with and without gid, and that Joules stay with root.
# machines: zen
# smp: 4,threads=2
# needs: perf

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/measure.sh"
need_sim

CAP_SYS_ADMIN=21 CAP_PERFMON=38 GROUP=1000

# reads GID FILE: as an ordinary user of that group
reads()
{
	run_as 1000 "$1" - cat "$PM/$2" >/dev/null 2>&1
}

# denied GID FILE: and for no other cause, such as a missing file or value
denied()
{
	matches "$(run_as 1000 "$1" - cat "$PM/$2" 2>&1)" "*Permission denied"
}

# writes UID CAPABILITIES_LACKED FILE TEXT
writes()
{
	run_as "$1" $GROUP "$2" sh -c "echo '$4' >$PM/$3" 2>/dev/null
}

# seen FILE VALUE_FILE: the numbers that a member of the group finds in a binary file
seen()
{
	run_as 1000 $GROUP - records "$PM/$1" | grep -c "^$2 [0-9]"
}

pm_load
for file in cpu0/upc system/upc snapshot history; do
	check "a user cannot read $file" denied $GROUP $file
done
for file in metrics/upc/formula metrics/upc/status selected generation cpu0/cpus; do
	check "a user can read $file" reads $GROUP $file
done
for write in selected:ipc interval_ms:500 cpus:0 reserve:1 enable:0 'define:metric m = 1'; do
	check "root without the capabilities cannot write ${write%:*}" \
		not writes 0 $CAP_SYS_ADMIN,$CAP_PERFMON "${write%:*}" "${write#*:}"
done
check "CAP_PERFMON is enough" writes 0 $CAP_SYS_ADMIN interval_ms 500
check "so is CAP_SYS_ADMIN" writes 0 $CAP_PERFMON interval_ms 400
pm_unload

check "gid with too short an interval fails the load" \
	not pm_try_load gid=$GROUP interval_ms=99 2>/dev/null
pm_load gid=$GROUP interval_ms=100 selected=upc,power_pkg,mine,indirect \
	'define=metric mine = cycles; metric indirect = 2 * power_pkg'
for file in cpu0/upc system/upc snapshot history; do
	check "the group can read $file" reads $GROUP $file
	check "another cannot" denied 1001 $file
done
check "the group cannot write" not writes 1000 - enable 0
expect_refused interval_ms 99 "*100*" "gid raises the least interval"

expect_steady package0/power_pkg 100 1% "root reads watts"
check "the group does not" denied $GROUP package0/power_pkg
check "nor a metric that names them" denied $GROUP system/indirect
expect_eq "nor finds them in the snapshot" "$(seen snapshot package0/power_pkg)" 0
expect_eq "or the history" "$(seen history '.*/power_pkg')" 0
expect_eq "where it finds the rest" "$(seen snapshot package0/upc)" 1
check "in both" [ "$(seen history package0/upc)" -gt 0 ]

check "the group can read a metric of ours" reads $GROUP system/mine
mkfifo -m 666 /tmp/opened /tmp/redefined
run_as 1000 $GROUP - sh -c \
	"exec <$PM/system/mine; echo >/tmp/opened; cat /tmp/redefined; cat" >/tmp/late 2>&1 &
cat /tmp/opened >/dev/null
pm_write define "metric mine = power@event=2@"
check "but not once it counts Joules, even by a raw encoding" denied $GROUP system/mine
: >/tmp/redefined
wait
expect_match "nor through a file that was open before" "$(cat /tmp/late)" "cat: read error: Permission denied"
rm /tmp/opened /tmp/redefined
pm_write define "metric mine = cycles"
check "and again when it no longer does" reads $GROUP system/mine

set_online 1 0
set_online 1 1
eventually has_value cpu1/upc
check "the group reads a CPU that has been offline" reads $GROUP cpu1/upc
finish
