#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# What selected accepts, reads back and refuses.
# machines: nopmu board
# needs: perf

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/measure.sh"

# measured: which of our metrics have value files
measured()
{
	(cd "$PM/cpu0" && for file in t_* T_*; do [ ! -e "$file" ] || echo "$file"; done) | xargs
}

# selects TEXT METRICS NAME
selects()
{
	pm_write selected "$1"
	expect_eq "$3" "$(measured)" "$2"
}

pm_load interval_ms=100
pm_write define "metric t_a = 1; groups odd
metric t_b = 2; groups even
metric t_c = 3; groups odd, t_b
metric t_d = t_a + t_b + 1
metric T_D = 5
metric t_late = no_such_pmu@event=1@"

selects t_a t_a "a name"
expect_eq "its value is there when the write returns" "$(value cpu0/t_a)" 1.000000
expect_status t_b "idle*" "a metric that is not selected is idle"
selects +t_c "t_a t_c" "+ adds"
selects -t_a t_c "- removes"
selects " t_a,	t_d  , t_c " "t_a t_c t_d" "commas and blanks separate"
expect_match "it reads back tidied" "$(value selected)" "t_a[, ]t_d[, ]t_c"
selects odd "t_a t_c" "a group"
selects -t_c t_a "a member can be taken out of a group"
selects "$(value selected)" t_a "what it reads back means the same"
selects t_b "t_b t_c" "a name that is a metric and a group selects both"
selects 't_[a-c]' "t_a t_b t_c" "a glob"
selects t_d t_d "what a metric names gets no file"
expect_value cpu0/t_d 4 0
selects T_D T_D "letter case counts where it tells two apart"
selects T_A t_a "and not otherwise"
selects "$(printf 't_a,t_c\r')" "t_a t_c" "a carriage return is a blank"

expect_refused selected t_a,t_typo "*t_typo*" "an unknown name is refused"
expect_refused selected +t_d,+t_typo "*t_typo*" "also among additions"
expect_eq "and nothing changes" "$(measured)" "t_a t_c"

selects t_late "" "an unavailable metric is accepted"
expect_status t_late "unavailable: *no_such_pmu*"
pm_write selected t_a
selects "" "" "an empty line selects nothing"

for _ in $(seq 20); do
	pm_write selected +t_a
	pm_write selected -t_a
done
check "adding and removing does not pile up" [ "$(wc -c <"$PM/selected")" -lt 10 ]
finish
