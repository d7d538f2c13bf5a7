# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# lib.sh, and checks on measurements.

# shellcheck source=/dev/null
. "$(dirname "$0")/../lib.sh"

STEADY_WINDOWS=3
STATE_WINDOWS=10

# value FILE: its text, or the error
value()
{
	cat "$PM/$1" 2>&1
}

has_value()
{
	read -r _ 2>/dev/null <"$PM/$1"
}

# within_windows COMMAND...: it succeeds in this window or one of the next few.
# A host that holds up an emulated CPU rightly costs a window its state, so this
# is for states and for what is rare, and never for whether a value is right.
within_windows()
{
	local tries=$STATE_WINDOWS

	until "$@"; do
		tries=$((tries - 1))
		[ $tries != 0 ] || return 1
		wait_windows 1
	done
}

value_is()
{
	local got

	read -r got 2>/dev/null <"$PM/$1" && near "$got" "$2" "$3"
}

# Keep the windows that began after the last change, as records prints them. The
# snapshots stand in for a history that is frozen, or keeps none.
read_steady_windows()
{
	[ "$steady_read" ] || : >/tmp/snapshots
	records "$PM/snapshot" >>/tmp/snapshots
	records "$PM/history" | cat - /tmp/snapshots |
		awk -v from="$steady_from" '$5 >= from && $2 != "-" && !seen[$1, $5]++' >/tmp/steady
	steady_read=1
}

has_steady_windows()
{
	[ "$(grep -c "^$1 " /tmp/steady)" -ge $STEADY_WINDOWS ]
}

gains_steady_windows()
{
	wait_windows 1
	read_steady_windows
	has_steady_windows "$1"
}

# await_steady FILE: until /tmp/steady has a few of its values
await_steady()
{
	if [ -z "$steady_from" ]; then
		steady_from=$(($(value generation) + 2)) steady_read=
	fi
	if [ -z "$steady_read" ]; then
		eventually generation_reached $((steady_from + STEADY_WINDOWS - 1))
		read_steady_windows
	fi
	has_steady_windows "$1" || eventually gains_steady_windows "$1"
}

# unsteady FILE WANTED TOLERANCE COUNTED: what is wrong with its windows, if anything
unsteady()
{
	local limit="${3%\%}"

	[ "$limit" = "$3" ] || limit="(wanted < 0 ? -wanted : wanted) * $limit / 100"
	awk -v file="$1" -v counted="$4" "BEGIN { wanted = $2; limit = $limit }"'
		$1 != file { next }
		{ got = counted ? $2 * 1e6 / $7 : $2; windows++ }
		got >= wanted - limit && got <= wanted + limit { right++; next }
		$3 == "ok" { print "window", $5, "is ok at", got, "and not", wanted }
		{ last = got }
		END { if (2 * right <= windows) print right + 0, "of", windows, "are", wanted ":", last }
	' /tmp/steady || echo "awk failed"
}

# expect_steady FILE WANTED [TOLERANCE [NAME]]: since the last change it is right in
# every window that is ok, and in most of them all. Only the wait for some is patient.
expect_steady()
{
	local name="${4:-$1 is $2}" wrong

	if await_steady "$1"; then
		wrong=$(unsteady "$1" "$2" "${3:-1%}" "${steady_counted:-0}")
	else
		wrong="$1 is $(value "$1")"
	fi
	# The history is not the file that users read.
	[ "$wrong" ] || [ "$steady_counted" ] || within_windows value_is "$1" "$2" "${3:-1%}" ||
		wrong="the history is right, but $1 is $(value "$1")"
	if [ -z "$wrong" ]; then
		pass "$name"
	else
		fail "$name" "$wrong; $(value "metrics/${1#*/}/status")"
	fi
}

# expect_steady_count FILE PER_SECOND ...: likewise for a count, which grows with the window
expect_steady_count()
{
	local steady_counted=1

	expect_steady "$@"
}

# expect_becomes FILE WANTED TOLERANCE NAME: likewise, after a change that takes its time
expect_becomes()
{
	eventually value_is "$1" "$2" "$3"
	changed
	expect_steady "$@"
}

# expect_state METRIC GLOB [NAME]: its status is so, in a window soon
expect_state()
{
	local name="${3:-the status of $1 is $2}"

	if within_windows status_is "$1" "$2"; then
		pass "$name"
	else
		fail "$name" "$(value "metrics/$1/status")"
	fi
}

# expect_state_soon METRIC GLOB NAME: it comes to be so, with no write. Where the
# guest's clock counts instructions, and so not the host's load, that is within 5 s.
expect_state_soon()
{
	local start took

	start=$(now_ms)
	eventually status_is "$1" "$2"
	took=$(($(now_ms) - start))
	changed
	if matches "$MACHINE" 'qemu-*' && [ $took -gt 5000 ]; then
		fail "$3" "it took $took ms; $(value "metrics/$1/status")"
	else
		expect_state "$@"
	fi
}

# expect_files NAME FILE...: each exists, or for !FILE does not
expect_files()
{
	local name="$1" file wrong=

	shift
	for file in selected "$@"; do
		case $file in
		!*) [ ! -e "$PM/${file#!}" ] ;;
		*) [ -e "$PM/$file" ] ;;
		esac || wrong="$wrong $file"
	done
	expect_eq "$name" "$wrong" ""
}

# past FILE: what records prints of its windows in the history, oldest first
past()
{
	records "$PM/history" | grep "^$1 " | sort -n -k 5
}

# strays FILE WANTED PERCENT: those of its past values that are further off
strays()
{
	past "$1" | awk -v wanted="$2" -v limit="$3" '
		$2 != "-" { values++ }
		$2 != "-" && ($2 > wanted * (1 + limit / 100) || $2 < wanted * (1 - limit / 100))
		END { if (!values) print "no values" }'
}

# perf_shares COMMAND...: the percentages of its time for which perf counts two events
perf_shares()
{
	perf stat -x, -e cycles,instructions "$@" 2>&1 |
		awk -F, 'NF > 4 { printf "%s%s", blank, ($1 > 0 ? $5 : "none"); blank = " " }'
}

# need WHAT COMMAND...: skip the rest of the test unless the command succeeds
need()
{
	local what="$1"

	shift
	"$@" >/dev/null 2>&1 && return
	skip "${0##*/}" "needs $what"
	finish
}
