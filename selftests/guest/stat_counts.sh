#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# What pmetrics stat counts on the kernel's own driver, against arithmetic and perf.
# machines: arm64-icount
# needs: perf reader

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/cgroups.sh"

pm_load interval_ms=60000

# 12 million instructions take 48 ms here.
measure -e instructions:u,cycles -M ipc,busy -- work loop 12
expect_near "a command of 50 ms, whatever the interval" "$(field command instructions:u)" 12e6 0.5%
expect_near "its ipc" "$(field command ipc)" 0.25 0.1%
expect_eq "is counted all the time" "$(field command ipc state)" ok
check "and it is busy" between "$(field command busy)" 90 100

spin user 600000 &
hog=$!
measure -e instructions:u,instructions -- work fork 3 threads 2 loop 5
theirs=$(perf stat -x, -e instructions work fork 3 threads 2 loop 5 2>&1 | cut -d, -f1)
kill $hog
diag "a command that forks: pmetrics $(field command instructions), perf $theirs"
expect_near "a command that forks, beside a hog" "$(field command instructions:u)" 30e6 1%
expect_near "equals perf stat" "$(field command instructions)" "$theirs" 1%

mkfifo /tmp/go /tmp/stop
work threads 2 read /tmp/go loop 10 read /tmp/stop &
eventually grep -q "^Threads:.3" /proc/$!/status
measure -e instructions:u -p $! -- sh -c ': >/tmp/go; sleep 0.3'
expect_near "-p counts all the threads of a process" "$(field process instructions:u)" 20e6 0.5%
kill $!

mkdir "$CG/a" "$CG/b" "$CG/b/below"
measure -e instructions:u -M ipc -G '/*' -- work join "$CG/a" loop 10 join "$CG/b/below" loop 20
expect_near "-G counts each cgroup" "$(field /a instructions:u)" 10e6 0.1%
expect_near "with all below it" "$(field /b instructions:u)" 20e6 0.1%
expect_near "on the running plan's counters too" "$(field /b ipc)" 0.25 0.1%

measure -e instructions:u -a -- work loop 20
expect_near "-a counts the CPUs" "$(field system instructions:u)" 20e6 1%

measure -e instructions:u,duration_time -- sh -c 'work loop 10; sleep 3600; work loop 10'
expect_near "a command of an hour" "$(field command instructions:u)" 20e6 2%
expect_near "has that length" "$(field command duration_time)" 3600 0.1%
finish
