#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# define, undefine and load: a text goes in whole or not at all.
# needs: perf

# shellcheck source=/dev/null
. "$(dirname "$0")/../lib.sh"

FIRMWARE=/lib/firmware/pmetrics
TEXT_MAX=$((4 << 20))
work=$(mktemp -d)
mkdir -p $FIRMWARE
trap 'rm -rf "$work" $FIRMWARE/selftest_*' EXIT

defined()
{
	[ -d "$PM/metrics/$1" ]
}

# gives METRIC VALUE [NAME]
gives()
{
	pm_write selected "+$1"
	wait_windows 2
	expect_eq "${3:-$1 is $2}" "$(cat "$PM/cpu0/$1" 2>&1)" "$2"
}

# refused NAME GLOB COMMAND...
refused()
{
	name=$1 glob=$2
	shift 2
	if "$@" 2>/dev/null; then
		fail "$name" "it was accepted"
	else
		expect_match "$name" "$(cat "$PM/last_error")" "$glob"
	fi
}

# The commands below are run through check and refused.
# shellcheck disable=SC2317
{
	send() { cat "$@" >"$PM/define"; }
	send_framed() { { echo begin; cat "$@"; echo end; } | dd bs=64k status=none of="$PM/define"; }
	load() { echo "selftest_$1" >"$PM/load"; }
}

# big_text PREFIX BYTES: a text of just that size, which ends in PREFIX_last = 42
big_text()
{
	awk -v prefix="$1" -v size="$2" 'BEGIN {
		for (words = "x"; length(words) < 3000; )
			words = words " " words
		words = substr(words, 1, 3001)
		last = "metric " prefix "_last = " prefix "_0 + 42\n"
		for (left = size - length(last); left > 4000; left -= length(text)) {
			text = "metric " prefix "_" n + 0 " = " n + 0 "\n description " words "\n"
			printf "%s", text
			n++
		}
		while (left-- > 0)
			print ""
		printf "%s", last
	}'
}

echo 'metric loaded = 6' >$FIRMWARE/selftest_small.metrics
pm_load interval_ms=50 load=selftest_small 'define=metric after = loaded * 7' selected=after,sched
gives after 42.000000 "parameters apply in the order load, define, selected"

pm_write define 'metric base = 5; metric top = base * 2; unit 10things; groups mine; description a; b'
gives top 100.000000
expect_eq "its files say what was defined" \
	"$(cd "$PM/metrics/top" && cat formula unit groups description)" "base * 2
things
mine
a; b"
pm_write define 'metric base = 7'
gives top 140.000000 "a new definition reaches the metrics that name it"

expect_refused undefine base '*top*' "what another metric needs is refused by name"
expect_refused undefine 'top, nothing' '*nothing*' "an unknown name is refused"
check "and nothing is forgotten" defined top
pm_write define 'event switches = context-switches; metric busy = switches'
expect_refused undefine switches '*busy*' "so is an event that a metric needs"
pm_write selected -top
pm_write undefine 'top base'
check "both can go at once" not defined base

expect_refused define 'metric good = 1
metric bad = 1 + instructons' 'line 2, column 18: *instructons*instructions*' \
	"a typo has its place and the nearest name"
check "the good half is not applied" not defined good
expect_refused define 'metric loaded = 9; metric ping = pong; metric pong = ping' \
	'*p[io]ng*p[io]ng*p[io]ng*' "a cycle is named"
gives loaded 6.000000 "and replaces nothing"
expect_refused define 'metric cpus = 1' '*cpus*' "cpus is no metric's name"
expect_refused define 'metric ../up = 1' 'line 1, column *' "nor is a path"
expect_refused define "metric deep = $(printf '%01000d' 0 | tr 0 '(')1" \
	'line 1, column *: *depth of 128*' "nesting has a limit"

expect_refused define 'metric m = 1,5' 'line 1, column 13: *decimal*' "a decimal comma"
expect_refused define 'metric m = 3 − 1' 'line 1, column 14: *minus*' "a typographic minus"
expect_refused define "metric m = $(printf '\342\200\234')cycles" \
	'line 1, column 12: *quot*' "a typographic quote"

# As an editor on another system saves it.
printf '\357\273\277event Faults_Seen = PAGE-FAULTS\r\n\r\nmetric\tsaved\t=\t3 + 0 * faults_SEEN\r\n\tunit 2x\r\n\tdescription d\303\251bit' \
	>$FIRMWARE/selftest_saved.metrics
for way in "send $FIRMWARE/selftest_saved.metrics" "load saved"; do
	# shellcheck disable=SC2086
	check "${way%% *}: a BOM, CRLF, tabs and no last newline are taken" $way
	gives saved 6.000000
	expect_eq "its text is clean" "$(cd "$PM/metrics/saved" && cat unit description)" "x
débit"
	pm_write selected -saved
	pm_write undefine 'saved faults_seen'
done

exec 3>"$PM/define"
printf 'begin\nmetric gathered = later\n' >&3
printf 'metric lat' >&3
check "nothing applies before end" not defined gathered
pm_write define 'metric meanwhile = 1'
check "another writer is not held up" defined meanwhile
printf 'er = 8\nend\n' >&3
gives gathered 8.000000 "end applies what was gathered"
printf 'begin\nmetric abandoned = 1\n' >&3
exec 3>&-
pm_write define 'metric next = 1'
check "a text with no end is dropped" not defined abandoned

big_text cat 20000 >"$work/text"
refused "cat of a large file says what to use" '*begin*' send "$work/text"
expect_eq "and applies nothing" "$(find "$PM/metrics" -name 'cat_*')" ""

expect_refused load selftest_none '*selftest_none*' "a missing file is named"
expect_refused load ../pmetrics/selftest_small '*any other path*' "load takes no path"

big_text huge $((TEXT_MAX + 1)) >$FIRMWARE/selftest_huge.metrics
refused "load refuses a byte more than 4 MiB" '*4 MiB*' load huge
# The newline before "end" does not count.
big_text huge $((TEXT_MAX + 2)) >"$work/text"
refused "so does define" '*4 MiB*' send_framed "$work/text"
expect_eq "with nothing applied" "$(find "$PM/metrics" -name 'huge_*')" ""

big_text big $TEXT_MAX >$FIRMWARE/selftest_big.metrics
sed '$s/+/?/' $FIRMWARE/selftest_big.metrics >$FIRMWARE/selftest_broken.metrics
lines=$(wc -l <$FIRMWARE/selftest_broken.metrics)

# Readers must find a value at every moment of what follows.
while [ ! -e "$work/stop" ]; do
	read -r value <"$PM/cpu1/after" && echo "$value"
	sleep 0.01
done >"$work/seen" 2>&1 &

refused "a fault on the last line of 4 MiB" "*selftest_broken*line $lines, column *" load broken
check "leaves out the first line too" not defined big_0
check "load takes 4 MiB" load big
big_text framed $((TEXT_MAX - 10)) >"$work/text"
check "so do begin and end" send_framed "$work/text"

touch "$work/stop"
wait
expect_eq "sampling goes on meanwhile" "$(sort -u "$work/seen")" 42.000000
gives big_last 42.000000
gives framed_last 42.000000

pm_unload
check "a bad define fails the module's load" not pm_try_load 'define=metric m = +' 2>/dev/null
check "so does a bad load" not pm_try_load load=selftest_broken 2>/dev/null
finish
