# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# alarm.sh, and what the tests of cgroups, processes and stat share.

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/alarm.sh"

CG=/sys/fs/cgroup

# Ends all that is in the cgroups, so that the next test finds none.
remove_cgroups()
{
	local dir

	for dir in "$CG"/*/; do
		[ ! -d "$dir" ] || echo 1 >"$dir/cgroup.kill"
	done
	eventually find $CG -mindepth 1 -depth -type d -exec rmdir {} + 2>/dev/null
	umount $CG
}

mount -t cgroup2 none $CG || die "mount cgroup v2"
trap remove_cgroups EXIT

# within CGROUP COMMAND...
within()
{
	local dir="$CG/$1"

	shift
	# shellcheck disable=SC2016
	sh -c 'echo 0 >"$0/cgroup.procs" && exec "$@"' "$dir" "$@"
}

# Keeps the history from here on, for total.
begin_totals()
{
	wait_windows 2
	totals_from=$(($(value generation) + 1))
}

end_totals()
{
	wait_windows 2
	records "$PM/history" | awk -v from="$totals_from" -v to="$(value generation)" \
		'$5 >= from && $5 < to' >/tmp/totals
	[ "$(awk -v from="$totals_from" '$5 == from' /tmp/totals)" ] || die "keep a long enough history"
}

# total FILE: the sum of a count between the two
total()
{
	awk -v file="$1" '$1 == file { sum += $2; n++ }
		END { if (n) printf "%.0f\n", sum; else print "none" }' /tmp/totals
}

# field SCOPE METRIC [COLUMN]: of the CSV in /tmp/stat; the value unless said otherwise
field()
{
	awk -F, -v scope="$1" -v metric="$2" -v column="${3:-value}" '
		NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i }
		$3 == scope && $4 == metric { print $(at[column]) }' /tmp/stat
}

# measure ARGUMENT...: pmetrics stat, for field
measure()
{
	pmetrics stat -f csv -o /tmp/stat "$@" 2>/tmp/stat.err ||
		die "pmetrics stat $*: $(cat /tmp/stat.err)"
}
