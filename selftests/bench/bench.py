# SPDX-License-Identifier: GPL-2.0
"""A guest in which instructions are counted, and the ways to count them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import harness
from harness import build
from harness.arch import ARCHES
from harness.cache import BUILD, locked, run

ARM64 = ARCHES["arm64"]
ICOUNT = "-icount shift=0,sleep=off"
INTERVAL_MS = 10
TIMEOUT_S = 900
SETTLE = 6000  # intervals after a boot
WARM_UP = 100  # samples
SPIN = 100  # intervals on a busy CPU, each of which takes the host long
FLOOR = "insmod /lib/modules/floor.ko", "rmmod floor"

HEAP_EVENTS = ["kmalloc", "kfree", "kmem_cache_alloc", "kmem_cache_free",
               "percpu_alloc_percpu", "percpu_free_percpu"]
# Sums what was allocated before the mark "unloading" and freed after it: for
# perf's events, for sysfs, and for the rest.
HEAP_SUM = r"""awk '
    function field(name) {
        match($0, " " name "=[0-9a-f]+")
        return substr($0, RSTART + length(name) + 2,
                      RLENGTH - length(name) - 2)
    }
    /unloading/ { unloading = 1 }
    / bytes_alloc=/ { address = field("ptr")
                      size[address] = unloading ? 0 : field("bytes_alloc")
                      use[address] = /site=perf_event/ ? 1 : /kernfs/ ? 2 : 3
                      next }
    / ptr=/ { address = field("ptr")
              if (unloading) bytes[use[address]] += size[address]
              delete size[address] }
    END { for (i = 1; i <= 3; i++) print bytes[i] + 0 }'"""
# Stacks are left out: each CPU caches those of processes that have ended.
VMALLOC_PAGES = r"""awk '/ pages=/ && !/copy_process|kernel_clone/ {
    sub(/.* pages=/, ""); pages += $1 } END { print pages }' /proc/vmallocinfo
"""


@dataclass(frozen=True)
class Reading:
    instructions: int
    ns: int
    resident_kib: int


def load(parameters: str, interval_ms: int = INTERVAL_MS) -> str:
    """The meter's pinned event brings a new plan, which is waited out."""
    return (f"pm_load {parameters} interval_ms={interval_ms}; "
            "meter sleep 3000 >/dev/null")


def _program(name: str) -> Path:
    program = BUILD / "bench" / name
    with locked(program):
        run(build.compiler(ARM64), "-O2", "-Wall", "-D_GNU_SOURCE", "-static",
            "-o", program, Path(__file__).with_name(f"{name}.c"))
    return program


class Traced(harness.Guest):
    def trace(self, events: list[str], script: str,
              through: str = "cut -c 25-130") -> list[str]:
        """Return a script's output, then what ftrace recorded, filtered."""
        text = self.sh(f"""
            cd /sys/kernel/tracing
            echo 0 >tracing_on; echo >trace
            echo $((16384 / $(nproc --all) + 3072)) >buffer_size_kb
            echo 32768 >per_cpu/cpu0/buffer_size_kb
            echo 0 >options/irq-info; echo 0 >options/hash-ptr
            for event in {" ".join(events)}; do echo $event >>set_event; done
            sleep 1; echo 1 >tracing_on
            {script}
            echo 0 >tracing_on; echo >set_event
            {through} <trace; grep -m 1 entries-written trace""", TIMEOUT_S)
        *lines, counts = text.splitlines()
        if not re.search(r"entries-written: (\d+)/\1 ", counts):
            raise harness.Error("the trace lost events")
        return lines


class Bench(Traced):
    """An arm64 guest whose clock moves a nanosecond an instruction."""

    boot_timeout_s = 1800  # 256 CPUs take ten minutes

    def __init__(self, cpus: int, samples: int,
                 files: Mapping[str, str | bytes], *, perf: bool = False,
                 pmu: bool = True) -> None:
        self.cpus = cpus
        self.samples = samples
        super().__init__(
            "arm64", smp=str(cpus), needs=["perf"] * perf, tools=False,
            qemu=f"{ICOUNT} -m {1024 + 8 * cpus}"
                 + " -cpu neoverse-n1,pmu=off" * (not pmu),
            files={**files, "/bin/meter": _program("meter"),
                   "/bin/daemon": _program("daemon")})

    def readings(self, script: str) -> list[Reading]:
        """Return what the meters in a script printed."""
        return [Reading(*map(int, line.split()))
                for line in self.sh(script, TIMEOUT_S).splitlines()]

    @cached_property
    def idle_per_ns(self) -> float:
        """Wait out the work that follows a boot, then watch the idle guest."""
        *_, short, long = self.readings("\n".join(
            f"meter sleep {samples * INTERVAL_MS}" for samples in
            (SETTLE, WARM_UP, WARM_UP, WARM_UP + 4 * self.samples)))
        return (long.instructions - short.instructions) / (long.ns - short.ns)

    def less_idle(self, reading: Reading) -> float:
        return reading.instructions - self.idle_per_ns * reading.ns

    def per_sample(self, meter: str, scale: int = 1, start: str = "",
                   stop: str = "") -> float:
        """Return a CPU's instructions a sample, start and finish left out.

        The {} in the meter's arguments is the samples to take, times scale.
        """
        _ = self.idle_per_ns
        runs = [f"meter {meter.format(samples * scale)}"
                for samples in (WARM_UP, WARM_UP, WARM_UP + self.samples)]
        _, short, long = self.readings("\n".join([start, *runs, stop]))
        return ((self.less_idle(long) - self.less_idle(short))
                / self.samples / self.cpus)

    def busy_sample(self, start: str = "", stop: str = "") -> float:
        """Return what a loop loses in an interval, its ticks included."""
        _ = self.idle_per_ns
        spins = [f"meter spin {SPIN * INTERVAL_MS}"] * 2
        return min(reading.instructions / reading.ns for reading in
                   self.readings("\n".join([start, *spins, stop]))
                   ) * INTERVAL_MS * 1e6

    def floor_sample(self) -> float:
        return self.per_sample("sleep {}", INTERVAL_MS, *FLOOR)

    def pmetrics_sample(self, pack: str, selected: str,
                        interval_ms: int = INTERVAL_MS) -> float:
        """Fail unless no window was lengthened, missed or partly counted."""
        return self.per_sample(
            "sleep {}", interval_ms,
            load(f"load={pack} selected='{selected}'", interval_ms), f"""
            cd /sys/kernel/debug/pmetrics
            grep -q 'window {interval_ms} ms in 1 slices' plan
            awk 'NR > 1 && ($2 < {self.samples} || $3) {{ exit 1 }}' cost
            awk '/^cpu/ {{ n++; if (!/ ok /) exit 1 }} END {{ if (!n) exit 1 }}
                ' values
            cd /; pm_unload""")

    def memory(self, parameters: str) -> int:
        return sum(self.memory_by_use(parameters).values())

    def memory_by_use(self, parameters: str) -> dict[str, int]:
        """Return the bytes that pmetrics takes at load and frees at unload."""
        self.sh(f"pm_load {parameters}; pm_unload", TIMEOUT_S)
        loaded, unloaded, *heap = map(int, self.trace(HEAP_EVENTS, f"""
            taskset -p 1 $$ >/dev/null  # where the trace has room
            echo 1 >/sys/devices/virtual/workqueue/cpumask
            pm_load {parameters}; sleep 5; {VMALLOC_PAGES}
            sleep 5; echo unloading >trace_marker
            pm_unload; sleep 5; {VMALLOC_PAGES}""", HEAP_SUM))
        return dict(zip(("perf's events", "sysfs", "other slabs", "vmalloc"),
                        (*heap, (loaded - unloaded) * 4096)))
