#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Named scopes wherever a scope works, and who may see them.
# machines: zen
# smp: 4,threads=2
# kernels: 6.12
# also: 6.1 6.12-rt
# needs: reader

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/cgroups.sh"
need_sim

# What the fault counts of a process's start and end can come to.
STARTUP=150

group()
{
	run_as 1000 1000 - "$@" 2>&1
}

expect_faults()
{
	check "$1" between "$(total "scopes/$2/faults")" "$3" "$3 + $STARTUP"
}

reason()
{
	pmetrics show -f csv -s "$1" "$2" | awk -F, 'NR == 2 { print $8 }'
}

mark_log
pm_load interval_ms=200 history=200 gid=1000 selected=ipc,busy,faults,l3_miss,power_pkg \
	"define=metric faults = page\\-faults; scope plane = cpus 1,3; scope web = cgroup /web"

expect_steady scopes/plane/ipc "(1400 + 1800) / (2100 + 2300)" 0.5% "the counts of CPUs are summed"
expect_eq "it has its CPUs" "$(value scopes/plane/cpus) $(value scopes/plane/scope-status)" \
	"1,3 ok: cpus 1,3"
expect_files "uncore metrics are in no named scope" system/power_pkg '!scopes/plane/power_pkg' \
	'!scopes/web/power_pkg' scopes/web/ipc

expect_eq "a cgroup may be defined before it exists" "$(value scopes/web/scope-status)" \
	"absent: cgroup /web; it does not exist now"
expect_value scopes/web/faults 0 0 "then its counts are 0"
expect_value scopes/web/busy 0 0
expect_no_data scopes/web/ipc "and a ratio has no data"
expect_eq "for the reason not-run" "$(reason web ipc)" not-run

begin_totals
for _ in 1 2; do
	mkdir "$CG/web" "$CG/web/below"
	work join "$CG/web/below" touch 2000
	expect_eq "it is there" "$(value scopes/web/scope-status)" "ok: cgroup /web"
	rmdir "$CG/web/below" "$CG/web"
done
end_totals
expect_faults "a service that restarts loses nothing" web 4000

mkdir "$CG/web" "$CG/other"
mkfifo /tmp/go
work join "$CG/web" read /tmp/go threads 3 touch 1000 &
pump=$!
pm_write define "scope pump = pid $pump; scope again = cgroup web/"
begin_totals
work join "$CG/other" touch 500
echo >/tmp/go
wait $pump
end_totals
expect_faults "a process has all its threads" pump 3000
expect_faults "a task may be in several scopes" web 3000
expect_faults "even two of one cgroup" again 3000
expect_eq "an exit shows" "$(value scopes/pump/scope-status)" "absent: pid $pump; it has exited"
begin_totals
if [ -e /proc/sys/kernel/ns_last_pid ]; then
	echo $((pump - 1)) >/proc/sys/kernel/ns_last_pid
	work read /tmp/go touch 1000 &
	expect_eq "its number is used again" $! "$pump"
	pm_write selected +ghz
	echo >/tmp/go
	wait $!
	end_totals
	expect_eq "and not followed, by a new plan either" "$(total scopes/pump/faults)" 0
fi

within web taskset -c 1 spin user 600000 &
within web taskset -c 3 spin user 600000 &
eventually value_is scopes/web/busy 200 10
changed
expect_steady scopes/web/ipc "(1400 + 1800) / (2100 + 2300)" 2%
check "two CPUs make a cgroup 200% busy" within_windows value_is scopes/web/busy 200 4
check "and a scope of those CPUs 100%" within_windows value_is scopes/plane/busy 100 2
taskset -p 1 $$ >/dev/null	# or this script could be what keeps cpu2 busy
check "an idle CPU is not" within_windows value_is cpu2/busy 0 25

trace_on pmetrics_value pmetrics_alarm
pm_write define "alarm slow = ipc < 1 & busy > 50; scope web; windows 2
	alarm asleep = ipc < 1; scope pump"
expect_raised "an alarm watches a named scope" slow scopes/web
check "the log has its name and scope" eventually logged 'alarm slow raised in scopes/web, window'
check "so has the trace" traced "scope=scopes/web alarm=slow state=raised window=*"
check "which has its values too" eventually traced "scope=scopes/web metric=ipc value=0.7*"
trace_off
for _ in 1 2 3 4; do
	pm_write selected +branch
	pm_write selected -branch
done
expect_eq "changes neither clear it nor raise it again" \
	"$(value alarms/slow/raised) $(value alarms/slow/count)" "scopes/web 1"
expect_eq "tasks that do not run raise none" "$(value alarms/asleep/count)" 0

insmod /lib/modules/consumer.ko metric=ipc alarm=slow scope=scopes/web || die "load the consumer"
expect_near "other kernel code can read it" \
	"$(sed -n 's/^scopes.web error=0 millionths=//p' /sys/kernel/debug/consumer)" "1e6 * 3200 / 4400" 5%

expect_match "the group reads a scope of CPUs" "$(group cat "$PM/scopes/plane/ipc")" "0.7*"
for file in scopes/web/ipc scopes/pump/busy alarms/slow/raised; do
	expect_match "but not $file" "$(group cat "$PM/$file")" "*Permission denied"
done
for file in snapshot history; do
	expect_eq "nor tasks in $file" \
		"$(group records "$PM/$file" | sed -n 's|^scopes/\([a-z]*\)/ipc [0-9].*|\1|p' | sort -u)" plane
done
exec 3<"$PM/scopes/plane/ipc"
pm_write define "scope plane = cgroup /web"
expect_match "a scope that becomes one of tasks is closed to it" \
	"$(group cat "$PM/scopes/plane/ipc"; group cat <&3)" "*Permission denied*Permission denied"
exec 3<&-

echo 1 >"$CG/web/cgroup.kill"
expect_raised "an alarm on busy clears when the service stops" slow ""
check "other kernel code hears of that" logged "slow cleared in scopes/web"
rmmod consumer

expect_refused undefine web "cannot undefine web: alarm slow needs it"
expect_refused define "scope cpu3 = cpus 1" "*'cpu3' is reserved*"
expect_refused define "scope far = cpus 2-9" "line 1, column 13: scope far: the CPUs here are 0-3"
expect_refused define "scope gone = pid 4000000" "*scope gone: there is no process 4000000"
expect_refused define "alarm a = 1; scope wbe" "*unknown scope 'wbe'; did you mean 'web'?"
pm_write undefine "slow,asleep,scope:web,pump,again,plane"
expect_eq "undefining takes their directories away" "$(ls "$PM/scopes")" ""
expect_match "but not their history" "$(past scopes/web/ipc)" "*scopes/web/ipc 0.7*"

odd='a b;#"c\x2d'
mkdir "$CG/$odd" "$CG/"'d\x2de'
pm_write define 'scope odd = cgroup "/a b;#\"c\x2d"; scope unit-1 = cgroup /d\x2de'
expect_eq "any path can be written" "$(value scopes/odd/scope-status), $(value scopes/unit-1/scope-status)" \
	'ok: cgroup "/a b;#\"c\\x2d", ok: cgroup /d\x2de'
begin_totals
work join "$CG/$odd" touch 1000 join "$CG/"'d\x2de' touch 2000
end_totals
expect_faults "and counts" odd 1000
expect_faults "with systemd's escapes too" unit-1 2000

pm_write cpus 0-1
check "the log says when system leaves CPUs out" logged "system leaves out CPUs 2-3"
expect_match "so does the reader" "$(pmetrics show ipc -s system)" "*system leaves out CPUs 2-3*"
expect_match "and a scope's status" "$(value scopes/odd/cpus) $(value scopes/odd/scope-status)" \
	"0-1 ok: *it leaves out CPUs 2-3*"

pm_write selected faults
seq 1022 | sed 's|.*|scope s& = cgroup /other/&|' >/tmp/many
pmetrics load /tmp/many >/dev/null || die "define 1,024 scopes"
expect_refused define "scope more = cgroup /" "scopes are limited to 1024"
mkdir "$CG/other/1022"
within other/1022 taskset 1 work read /tmp/go touch 1000 &
pm_write define "scope odd = cgroup /other"
eventually grep -q . "$CG/other/1022/cgroup.procs"
pm_write define "alarm faulted = faults >= 100; scope s1022"
# A new alarm has no data for the period in which it came.
wait_windows 3
echo >/tmp/go
check "the last of them counts" eventually not grep -qx 0 "$PM/alarms/faulted/count"
finish
