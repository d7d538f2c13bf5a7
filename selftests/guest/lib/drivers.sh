# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# For tests on the kernel's own x86 drivers, where perf is the second opinion.

# shellcheck source=/dev/null
. "$(dirname "$0")/lib/measure.sh"

# shellcheck disable=SC2034
SMT=/sys/devices/system/cpu/smt/control
CORE=cpu
[ ! -e /sys/bus/event_source/devices/cpu_core ] || CORE=cpu_core
WATCHDOG=/proc/sys/kernel/nmi_watchdog

[ -e /tmp/boot.log ] || dmesg >/tmp/boot.log

# interrupts CPU ROW...: the sum of those rows of /proc/interrupts
interrupts()
{
	local column=$(($1 + 2))

	shift
	awk -v column=$column -v rows=" $* " '
		index(rows, " " substr($1, 1, length($1) - 1) " ") { sum += $column }
		END { print sum + 0 }' /proc/interrupts
}

# It is set to interrupt after 10 s of the TSC's rate, and cpu1 cycles faster than that.
watchdog_bites()
{
	local before

	before=$(interrupts 1 PMI)
	sleep 11
	[ "$(cat $WATCHDOG)" = 1 ] && [ "$(interrupts 1 PMI)" -gt "$before" ]
}

# perf_measure EVENTS...: count each list on every CPU, for perf_rate
perf_measure()
{
	local events

	for events; do
		shift
		[ -z "$events" ] || set -- "$@" -e "$events"
	done
	# It waits until its own start is over, which switches tasks on every CPU.
	perf stat -a -A -D 100 -x ';' -o /tmp/perf.csv -e msr/tsc/ "$@" sleep 2 2>/tmp/perf.err ||
		die "run perf stat $*: $(cat /tmp/perf.err)"
}

# perf_rate CPU EVENT: what perf counted there in a second, over all the boxes
perf_rate()
{
	awk -F ';' -v cpu="CPU$1" -v event="$2" '
		$1 != cpu { next }
		$4 == "msr/tsc/" { seconds = $5 / 1e9 }
		$4 == event || $4 == "cpu_core/" event "/" { count = $2 }
		END { if (count > 0) printf "%.3f\n", count / seconds; else print "missing(" event ")" }
	' /tmp/perf.csv
}

# expect_as_perf FILE FORMULA_OF_PERFS_RATES
expect_as_perf()
{
	expect_steady "$1" "$2" 1% "$1 is what perf's counts give"
}

# perf_least_share EVENTS [MS]: the least percentage of a command's time for which one is counted
perf_least_share()
{
	taskset 1 perf stat -x ';' ${1:+-e "$1"} spin user "${2:-30}" 2>&1 |
		awk -F ';' 'NF > 4 && $1 != "" && $1 != "<not supported>" { print $5 }' |
		sort -n | head -n 1
}

# general_events N [FIRST_CODE]: that many events which need a general counter each
general_events()
{
	seq "$1" | awk -v pmu=$CORE -v first=$((${2:-0x90})) \
		'{ printf "%s%s/event=%d,umask=1/", (NR > 1 ? "," : ""), pmu, first + $1 }'
}

# How many general counters cpu0 has for perf, with the watchdog on
free_general()
{
	case $MACHINE in
	qemu-zen*) echo 5 ;;
	qemu-skylake) echo 4 ;;
	*) echo 8 ;;
	esac
}
