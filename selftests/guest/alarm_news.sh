#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Who hears of an alarm: poll(), mdev, the trace and the log. And who does not, if it is energy.
# machines: icelake
# needs: perf
# kernels: 6.1 6.12

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/alarm.sh"
need_sim

INTERVAL_MS=400
HEARD=/tmp/heard

# link_rate FLITS: for each link of package1. 600M make 12,800 MB/s.
link_rate()
{
	sim "uncore_upi: rate 0x0f03 $1 cpus=2-3"
}

is_asleep()
{
	[ -s /tmp/polled ] && [ "$(cut -d ' ' -f 3 "/proc/$1/stat")" = S ]
}

# Blocks in poll() on a file, in the background.
poll()
{
	rm -f /tmp/polled
	await "$PM/$1" $((2 * WAIT_SECONDS * 1000)) >/tmp/polled 2>&1 &
	poller=$!
	eventually is_asleep $poller || die "poll $1"
}

# Sets woke_ms: how long after a jump in traffic poll() returned.
time_a_jump()
{
	local start end

	link_rate 600M
	eventually raised_in busy_link "" || die "clear the alarm"
	poll alarms/busy_link/raised
	link_rate 2400M
	read -r start _ </proc/uptime
	wait $poller
	read -r end _ </proc/uptime
	woke_ms=$(calc "($end - $start) * 1000")
}

# The host may stall the guest, which can only make it later.
wakes_in_time()
{
	time_a_jump
	diag "poll() returned after $woke_ms ms"
	between "$woke_ms" 0 "(2 + 1) * $INTERVAL_MS"
}

heard()
{
	grep -qs "$1" $HEARD
}

# group COMMAND...: as a member of the group that may read
group()
{
	run_as 1000 1000 - "$@" 2>&1
}

pm_load interval_ms=$INTERVAL_MS gid=1000 selected=ipc \
	"define=alarm busy_link = upi_bw_read > 20000; clear upi_bw_read < 15000; windows 2"
check "poll() returns within windows + 1 intervals of a jump" within_windows wakes_in_time
expect_eq "and reads the scope" "$(xargs </tmp/polled)" package1
pm_write interval_ms 100
poll alarms/busy_link/raised
link_rate 600M
check "clearing wakes it too" wait $poller
expect_eq "with an empty line" "$(tr '\n' / </tmp/polled)" package1//

cat >/tmp/on-alarm <<END
#!/bin/sh
echo "\$ACTION \$DEVPATH \$ALARM \$SCOPE \$STATE \$WINDOW" >>$HEARD
END
chmod +x /tmp/on-alarm
echo 'SUBSYSTEM=pmetrics;.* 0:0 0 ! */tmp/on-alarm' >/etc/mdev.conf
# Plain "mdev -d" would first go through every device.
uevent mdev &
listener=$!
trap 'kill $listener; rm /etc/mdev.conf $HEARD' EXIT
listens()
{
	[ "$(awk '$2 == 15 && $4 == 1' /proc/net/netlink)" ]
}
eventually listens || die "listen for uevents"

mark_log
trace_on pmetrics_alarm
count=$(value alarms/busy_link/count)
poll alarms/busy_link/count
link_rate 2400M
wait $poller || die "wake poll()"
expect_eq "count can be polled" "$(xargs </tmp/polled)" "$count $((count + 1))"
check "an mdev rule runs" eventually heard raised
link_rate 600M
check "again when it is cleared" eventually heard cleared
# shellcheck disable=SC2046
set -- $(sed -n 's/.*scope=package1 alarm=busy_link .* window=//p' "$TRACING/trace")
expect_eq "the tracepoint fired twice" $# 2
expect_eq "mdev has the name, the scope, the state and the window" "$(cat $HEARD)" \
	"change /kernel/pmetrics/alarms/busy_link busy_link package1 raised $1
change /kernel/pmetrics/alarms/busy_link busy_link package1 cleared $2"
check "so has the log" logged "pmetrics: alarm busy_link raised in package1, window $1$"

pm_write define "alarm fast = ipc > 2"
poll alarms/fast/raised
sim "cpu: rate 0xc0 9G cpus=1"
wait $poller
expect_eq "a CPU's alarm wakes poll()" "$(xargs </tmp/polled)" cpu1
check "and mdev" eventually heard "fast cpu1 raised"
expect_eq "the group may read it" "$(group cat "$PM/alarms/fast/raised")" cpu1
expect_match "others may not" "$(run_as 65534 65534 - cat "$PM/alarms/fast/raised" 2>&1)" \
	"*Permission denied"
poll alarms/fast/raised
pm_write define "alarm fast = ipc > 200"
check "a redefinition wakes poll()" wait $poller
poll alarms/fast/raised
pm_write undefine fast
check "so does undefining, and the read then fails" eventually grep -q "No such device" /tmp/polled

# Each package draws 100 W.
pm_write define "alarm hot = power_pkg > 1000
alarm hot_clear = ipc > 0; clear power_pkg < 1; scope system
alarm turns_hot = ipc > 200"
poll alarms/hot/raised
sim "power: rate 2 8000G"
check "an alarm on energy wakes root's poll()" wait $poller
pm_write define "alarm turns_hot = power_pkg > 1000"
for alarm in hot hot_clear turns_hot; do
	eventually not raised_in $alarm "" || die "raise $alarm"
	expect_match "the group cannot read $alarm" \
		"$(group cat "$PM/alarms/$alarm/raised")/$(group cat "$PM/alarms/$alarm/count")" \
		"*Permission denied/*Permission denied"
	expect_match "nor its directory, as inotify would need" "$(group ls "$PM/alarms/$alarm")" \
		"*Permission denied*"
done
check "its status is open to all" run_as 1000 1000 - grep -q . "$PM/alarms/hot/status"
# Alarms are announced in order, so this one comes after those.
pm_write define "alarm sentinel = ipc > 0; windows 2; scope system"
eventually heard sentinel || die "hear of a later alarm"
check "no uevent tells of energy" not heard hot
check "nor does the log" not logged "alarm .*hot"

mark_log
pm_write define "$(for n in $(seq 10 19); do echo "alarm flood$n = cycles > 0"; done)"
flooded()
{
	[ "$(grep -c flood $HEARD)" = 40 ]
}
check "40 changes at once are 40 uevents" eventually flooded
check "but fewer lines in the log" [ "$(log | grep -c 'alarm flood')" -le 20 ]
trace_off

pm_write enable 0
poll generation
mv /tmp/polled /tmp/polled_generation
poll alarms/busy_link/raised
pm_unload
check "unloading wakes those who poll an alarm" eventually grep -q "No such device" /tmp/polled
check "or generation" eventually grep -q "No such device" /tmp/polled_generation
finish
