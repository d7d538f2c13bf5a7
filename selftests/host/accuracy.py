# SPDX-License-Identifier: GPL-2.0
"""Measure what rotation costs in accuracy, for pmetrics and for perf stat.

Both count the five families' events on one CPU of the phased machine. Errors
are those of the six ILP buckets, in percentage points.
"""

import collections
import itertools
import re
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import harness

MACHINE = "phased"
CPU = 0
# Cycles with 1 to 5 or more instructions retired, then all cycles.
ILP_CONFIGS = (*(cmask << 24 | 0xc0 for cmask in range(1, 6)), 0x2ec)
PERF_GROUPS = (",".join(f"r{config:x}" for config in ILP_CONFIGS),
               "cycles:kHh,cycles:G,cycles:uH", "r148,r1000148",
               "r2c2,cycles,instructions")

Span = tuple[int, int]


def boot(needs: Sequence[str] = ()) -> harness.Guest:
    """The guest's clock follows its instructions, so no host can stall it."""
    return harness.Guest(MACHINE, needs=needs, smp="1",
                         qemu="-icount shift=0,sleep=off",
                         cmdline="tsc_early_khz=1000000")


def buckets(counts: Sequence[float]) -> list[float]:
    """Return ilp_inst_ret_0 to _5 for the counts of ILP_CONFIGS."""
    at_least = [*counts[:5], 0]
    shares = [100 * max(a - b, 0) / counts[5]
              for a, b in itertools.pairwise(at_least)]
    return [100 - sum(shares), *shares]


def errors(got: Sequence[float], truth: Sequence[float]) -> list[float]:
    return [abs(a - b) for a, b in zip(got, truth, strict=True)]


class Workload:
    """The phases and rates, as the machine's text gives them."""

    def __init__(self) -> None:
        text = (harness.ROOT / f"selftests/simpmu/machines/{MACHINE}.machine"
                ).read_text()
        lengths = re.findall(r"^phases (\S+)", text, re.M)[0].split(",")
        self.edges = [0, *itertools.accumulate(int(ms) * 10**6
                                               for ms in lengths)]
        stated = {int(config, 16): rates.replace("M", "000000").split(",")
                  for configs, rates in re.findall(r": rate (\S+) (\S+)", text)
                  for config in configs.split(",")}
        self.rates = [[int(rate) for rate in stated[config]]
                      * (len(lengths) // len(stated[config]))
                      for config in ILP_CONFIGS]

    def _time_in_phases(self, until_ns: int) -> Iterator[int]:
        rounds, rest = divmod(until_ns, self.edges[-1])
        for start, end in itertools.pairwise(self.edges):
            yield rounds * (end - start) + min(max(rest, start), end) - start

    def truth(self, spans: Sequence[Span]) -> list[float]:
        """Return the buckets of the given stretches of time."""
        return buckets([
            sum(rate * (after - before) for start, end in spans
                for rate, before, after in zip(
                    rates, self._time_in_phases(start),
                    self._time_in_phases(end)))
            for rates in self.rates])


@dataclass
class Window:
    span: Span
    counted: list[Span]
    buckets: list[float]


def run_pmetrics(guest: harness.Guest, interval_ms: int,
                 count: int) -> list[Window]:
    """Return windows, each with the times at which the ILP set counted."""
    history, spans = guest.sh(f"""
        pm_load cpus={CPU} interval_ms={interval_ms} history={count + 50} \\
            selected=cycles,ilp,mlp,upi_bw,default
        sim "cpu: watch {ILP_CONFIGS[0]} cpus={CPU}"
        sleep {(count + 3) * interval_ms / 1000}
        records $PM/history >/tmp/history
        pm_unload
        grep ^cpu{CPU}/ilp_inst_ret /tmp/history | sort
        cat $SIM/spans""", 600).split("cpu config start_ns end_ns\n")
    counted = [(int(line.split()[2]), int(line.split()[3]))
               for line in spans.splitlines()]
    values = collections.defaultdict(list)
    for line in history.splitlines():
        _, value, _, _, _, end_ns, length_us = line.split()
        if value != "-":
            start = int(end_ns) - int(length_us) * 1000
            values[start, int(end_ns)].append(float(value))
    return [Window((start, end), [(max(a, start), min(b, end))
                                  for a, b in counted
                                  if a < end and b > start], found)
            for (start, end), found in sorted(values.items())[-count:]
            if start > counted[0][0]]


def perf_errors(guest: harness.Guest, interval_ms: int, count: int,
                grouped: bool) -> Iterator[float]:
    """Compare with twin events on a PMU that has no limit of counters."""
    events = [f"{{{group}}}" if grouped else group for group in PERF_GROUPS]
    twins = ",".join(f"truth/config={i}/" for i in range(len(ILP_CONFIGS)))
    output = guest.sh(f"perf stat -x, -C {CPU} -I {interval_ms} "
                      f"--interval-count {count + 1} -e '{{{twins}}}' "
                      f"-e '{','.join(events)}' 2>&1", 600)
    windows = collections.defaultdict(list)
    for line in output.splitlines():
        time, value, *_ = line.split(",")
        windows[time].append(value)
    for values in list(windows.values())[1:]:
        if all(value.isdigit() for value in values[:12]):
            counts = [int(value) for value in values[:12]]
            yield from errors(buckets(counts[6:]), buckets(counts[:6]))


def report(name: str, interval_ms: int, found: Sequence[float]) -> None:
    print(f"{name:34} {interval_ms:8} {len(found) // 6:7} "
          f"{statistics.mean(found):6.2f} {max(found):6.2f}", flush=True)


def main() -> None:
    workload = Workload()
    print(f"{'ILP buckets, simulated':34} interval windows   mean  worst")
    with boot(["perf"]) as guest:
        rates = "".join(f" 'rate {i} {','.join(map(str, rates))}'"
                        for i, rates in enumerate(workload.rates))
        guest.sh(f"sim 'pmu truth' 'format event=config:0-7' {rates} register")
        for interval_ms, count in ((100, 100), (1000, 50)):
            windows = run_pmetrics(guest, interval_ms, count)
            report("pmetrics, against its set's time", interval_ms,
                   [error for window in windows for error in
                    errors(window.buckets, workload.truth(window.counted))])
            report("pmetrics, against the window", interval_ms,
                   [error for window in windows for error in
                    errors(window.buckets, workload.truth([window.span]))])
            for grouped in (True, False):
                report(f"perf stat, {'' if grouped else 'un'}grouped",
                       interval_ms,
                       list(perf_errors(guest, interval_ms, count, grouped)))


if __name__ == "__main__":
    main()
