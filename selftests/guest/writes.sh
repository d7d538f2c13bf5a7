#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Writes that come in pieces, names that are shared, and what a refusal leaves in the log.
# needs: reader

# shellcheck source=/dev/null
. "$(dirname "$0")/../lib.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# defined METRIC...: prints those that are
defined()
{
	for name; do
		[ ! -d "$PM/metrics/$name" ] || echo "$name"
	done | xargs
}

# repeat TEXT BYTES
repeat()
{
	yes "$1" | tr -d '\n' | head -c "$2"
}

# in_pieces FILE PIECE...: as bash, which goes on after a write has failed
in_pieces()
{
	file=$1
	shift
	for piece; do
		printf '%b' "$piece" | dd bs=64k iflag=fullblock status=none
	done >"$PM/$file" 2>/dev/null
}

last_error()
{
	cat "$PM/last_error"
}

pm_load interval_ms=50 'define=metric a = 1; metric b = 2; metric c = 3' selected=c

dmesg -c >/dev/null
expect_refused selected "$(printf 'no\033[2J%%s')" '*matches*'
expect_match "the log has the cause, as plain text" "$(dmesg)" \
	"*pmetrics: selected: no metric or group matches 'no[?][[]2J%s'"
for _ in $(seq 100); do
	echo 'metric m = +' >"$PM/define"
done 2>/dev/null
check "the log is not flooded" between "$(dmesg | grep -c 'pmetrics: define: line 1')" 1 50

in_pieces selected 'a\n' 'b\n'
expect_eq "each write replaces the selection" "$(cat "$PM/selected")" b
printf 'a\nc\n' | paste -sd, >"$PM/selected"
expect_eq "paste makes one write of a list" "$(cat "$PM/selected")" a,c

# bash's buffer has a page, or 1024 bytes if it began on a terminal.
for size in 4096 1024; do
	for rest in '\n' 'b\n'; do
		in_pieces selected "$(repeat b, $size)" "$rest"
		expect_eq "a list cut at $size changes nothing" "$(cat "$PM/selected")" a,c
	done
done
expect_match "and last_error says why" "$(last_error)" '*in one piece*'
in_pieces undefine "$(repeat b, 4096)" 'b\n'
in_pieces define "$(repeat '#' 4096)" 'metric rest = 1\n'
expect_eq "nor does the rest of any other write" "$(defined b rest)" b

exec 3>"$PM/define"
printf 'begin\nmetric outer = 1\n' >&3
expect_match "last_error says that a text is waiting" "$(last_error)" '*waiting*end*'
printf 'beg' >&3
printf 'in\nmetric inner = 1; description the; end\nend\n' >&3
expect_eq "an inner end applies nothing" "$(defined outer inner)" ""
printf 'end' >&3
exec 3>&-
expect_eq "the outer one applies all" "$(defined outer inner)" "outer inner"
check "and nothing is waiting" not matches "$(last_error)" '*waiting*'

# busybox's cat sends the last page again if it was refused.
{ printf 'begin\nmetric bad = +\n'; repeat '#' 4074; printf '\nmetric tail = 1\nend\n'; } >"$work/text"
cat "$work/text" >"$PM/define" 2>/dev/null
expect_eq "the last page of a refused text is not applied" "$(defined tail)" ""
expect_match "and the cause is kept" "$(last_error)" 'line 2, *'

# The reader adds the 6 bytes of "begin", so this "end" closes the first page.
{ printf 'metric first = 1\n'; repeat '#' 4068; printf '\nend\nmetric last = +'; } >"$work/text"
expect_match "the reader finds a fault after a stray end" \
	"$(pmetrics load "$work/text" 2>&1)" '*line 4, *'
expect_eq "and applies nothing" "$(defined first)" ""
printf 'metric first = 1\nbegin\nmetric last = 1' | pmetrics load -
expect_eq "a stray begin holds nothing back" "$(defined first last)" "first last"

{ yes "$(repeat '#' 1023)" | head -c $(((4 << 20) - 16)); printf '\nmetric full = 1'; } >"$work/text"
check "the reader loads 4 MiB" pmetrics load "$work/text"
expect_eq "to the last byte" "$(defined full)" full

pm_write define 'metric power = cs / 2^20; metric tiny = 1e-18 * 1e18
metric lost = duration_time / 1e18 * 1e18; metric cmp = (cs >= 0 && !0) + (2 != 2)'
pm_write selected power,tiny,lost,cmp
wait_windows 2
expect_status power 'unavailable: *not a power*'
expect_status tiny 'unavailable: *six digits*'
expect_status lost 'no-data: *underflow*'
expect_value cpu0/cmp 1 0

pm_write define 'event x = cs; metric x = x / duration_time; alarm x = x < 0'
expect_refused undefine event:x '*metric x needs it'
expect_refused undefine metric:x '*alarm x needs it'
expect_refused undefine alarm:a "'alarm:a' is not defined*"
pm_write undefine alarm:x
check "alarm:x takes the alarm" [ ! -d "$PM/alarms/x" ]
expect_eq "and leaves the metric" "$(defined x)" x
pm_write undefine metric:x
expect_eq "metric:x takes the metric" "$(defined x)" ""
pm_write undefine event:X
expect_refused undefine x "'x' is not defined*" "event:X takes the event"

awk 'BEGIN {
	for (sum = "+cs"; length(sum) < 12288; )
		sum = sum sum
	for (i = 0; i < 17; i++)
		print "metric long" i " = long" i + 1 sum
	print "metric long17 = 1"
}' | pmetrics load -
expect_refused selected long0 '*65536 operations*' "a plan past a limit names it"
finish
