# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# lib.sh, and checks on measurements. When the host takes an emulated CPU away
# between its reading of the clock and of a counter, that window and the next
# are off. So a check on a steady value may look at a few windows.

# shellcheck source=/dev/null
. "$(dirname "$0")/../lib.sh"

STEADY_TRIES=10

# value FILE: its text, or the error
value()
{
	cat "$PM/$1" 2>&1
}

has_value()
{
	read -r _ 2>/dev/null <"$PM/$1"
}

# within_windows COMMAND...: it succeeds in this window or one of the next few
within_windows()
{
	local tries=$STEADY_TRIES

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

# expect_steady FILE WANTED [TOLERANCE [NAME]]
expect_steady()
{
	local name="${4:-$1 is $2}"

	if within_windows value_is "$1" "$2" "${3:-1%}"; then
		pass "$name"
	else
		fail "$name" "$1 is $(value "$1"), not $2; $(value "metrics/${1#*/}/status")"
	fi
}

# expect_state METRIC GLOB [NAME]: likewise for a status
expect_state()
{
	local name="${3:-the status of $1 is $2}"

	if within_windows status_is "$1" "$2"; then
		pass "$name"
	else
		fail "$name" "$(value "metrics/$1/status")"
	fi
}

# expect_files NAME FILE...: each exists, or for !FILE does not
expect_files()
{
	local name="$1" file wrong=

	shift
	for file; do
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
