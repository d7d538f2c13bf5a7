# SPDX-License-Identifier: GPL-2.0
"""Measure what pmetrics costs, as Documentation/performance.rst describes."""

import argparse
import lzma
import re
import statistics
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import harness
from bench import (ARM64, FLOOR, ICOUNT, INTERVAL_MS, TIMEOUT_S, Bench, Traced,
                   load)
from harness import build, kernels
from harness.cache import BUILD, locked, run

KIB = 1024
VERDICTS = {True: "met", False: "MISSED"}
EVENTS = ("instructions", "cycles", "cycles:u", "cycles:k")
FOUR = "ipc,ghz,user,kernel"
PERF = (f"perf stat -a -A -x, -o /dev/null -e {','.join(EVENTS)} "
        f"-I {INTERVAL_MS} --interval-count {{}}")
CGROUPS = "/sys/fs/cgroup"
PACKS = "/lib/firmware/pmetrics"
ALLOCATIONS = ("kmalloc", "kmem_cache_alloc", "mm_page_alloc")
CALLS = ("ipi_send_cpu", "ipi_send_cpumask")
WAKE_UPS = ("sched_waking", "workqueue_queue_work")
CALLBACKS = {"hrtimer_expire_entry": "hrtimer_expire_exit",
             "timer_expire_entry": "timer_expire_exit",
             "workqueue_execute_start": "workqueue_execute_end"}


def formulas(count: int, own_events: bool = False) -> str:
    """Return metrics m0 and on. No two share a step of their work."""
    return "".join(
        f"metric m{i} = "
        + (f"cpu@event\\={0x100 + i}@" if own_events else EVENTS[i % 4])
        + f" * {i + 2} / cycles\n" for i in range(count))


FILES = {
    f"{PACKS}/four.metrics": "metric user = cycles:u / cycles\n"
                             "metric kernel = cycles:k / cycles\n",
    # QEMU's PMU has the events for only two of the four default metrics.
    f"{PACKS}/five_events.metrics":
        "metric upc = cycles:u / cycles; groups default\n"
        "metric idle = cycles:h / cycles:k; groups default\n",
    **{f"{PACKS}/shared{n}.metrics": formulas(n)
       for n in (30, 40, 91, 300, 400)},
    **{f"{PACKS}/own{n}.metrics": formulas(n, True) for n in (30, 300)},
}


def show(label: str, figure: float, *, least: float | None = None,
         most: float | None = None, digits: int = 0) -> None:
    target = ""
    if least is not None:
        target = f"at least {least:,}: {VERDICTS[figure >= least]}"
    if most is not None:
        target = f"at most {most:,}: {VERDICTS[figure <= most]}"
    print(f"  {label:<54}{figure:>12,.{digits}f}  {target}".rstrip(),
          flush=True)


def heading(text: str) -> None:
    print(f"\n{text}", flush=True)


def sample(guest: Bench) -> None:
    heading("A sample of four events, in instructions")
    perf = f"run {PERF}"
    show("floor", floor := guest.floor_sample())
    show("pmetrics", ours := guest.pmetrics_sample("four", FOUR))
    show("daemon", daemon := guest.per_sample("run daemon {}"))
    show("perf stat", theirs := guest.per_sample(perf))
    show("pmetrics / floor", ours / floor, most=1.35, digits=2)
    show("daemon / pmetrics", daemon / ours, least=3, digits=2)
    show("perf stat / pmetrics", theirs / ours, least=50, digits=2)
    show("(the idle guest, in 10 ms)", guest.idle_per_ns * INTERVAL_MS * 1e6)

    heading("perf, in KiB")
    show("resident", guest.readings(f"meter {perf.format(2)}")[0].resident_kib)
    show("with its libraries",
         sum(map(int, guest.sh("stat -c %s /bin/perf /lib/*.so*").split()))
         / KIB)


def busy(guest: Bench) -> None:
    heading("The same on a busy CPU, in instructions")
    ticks = guest.busy_sample()
    show("busy: floor", floor := guest.busy_sample(*FLOOR) - ticks)
    show("busy: pmetrics", ours := guest.busy_sample(
        load(f"load=four selected={FOUR}"), "pm_unload") - ticks)
    for name, command in (("daemon", "daemon 100000"),
                          ("perf stat", PERF.format(100000))):
        show(f"busy: {name}", guest.busy_sample(
            f"{command} >/dev/null 2>&1 & sleep 1",
            "kill $!; wait $! 2>/dev/null || :") - ticks)
    show("busy: pmetrics / floor", ours / floor, most=1.35, digits=2)


def asleep(guest: Bench) -> None:
    def wake_ups(label: str, parameters: str, most: int | None) -> None:
        """Interrupts of ours that find the CPU idle, and all that we run."""
        guest.sh(f"pm_load {parameters} interval_ms={INTERVAL_MS}; sleep 5")
        trace = guest.trace([*CALLBACKS, "irq_handler_entry"],
                            f"sleep {500 * INTERVAL_MS / 1000}", "cat")
        guest.sh("pm_unload")
        ours = [line for line in trace
                if "[pmetrics]" in line or "arm-pmu" in line]
        show(f"{label}: wake-ups in 500 windows",
             sum("<idle>" in line for line in ours), most=most)
        show(f"{label}: of them, overflows",
             sum("<idle>" in line and "arm-pmu" in line for line in ours))
        show(f"{label}: all callbacks and overflows", len(ours))

    heading("An idle CPU that is left to sleep")
    four = f"load=four selected={FOUR}"
    show("wake_idle 0: instructions a window", guest.per_sample(
        "sleep {}", INTERVAL_MS, load(f"{four} wake_idle=0"), "pm_unload"),
        most=300)
    for label, more in (("", ""), (", rotating", "reserve=4")):
        wake_ups(f"wake_idle 1{label}", f"{four} {more}", None)
        wake_ups(f"wake_idle 0{label}", f"{four} {more} wake_idle=0", 15)


def read(guest: Bench) -> None:
    heading("Open, read and close, in instructions")
    files = ("uevent_seqnum", "pmetrics/cpu0/ipc", "pmetrics/system/ipc")
    readings = guest.readings("pm_load; sleep 2\n" + "".join(
        f"cat /sys/kernel/{file} >/dev/null\n"
        f"meter read {guest.samples} /sys/kernel/{file}\n"
        for file in files) + "pm_unload")
    costs = [reading.instructions / guest.samples for reading in readings]
    for file, cost in zip(files, costs):
        show(f"/sys/kernel/{file}", cost)
    show("cpu0/ipc / uevent_seqnum", costs[1] / costs[0], most=1.3, digits=2)


def load_and_plan(guest: Bench, pack: str) -> list[float]:
    _ = guest.idle_per_ns
    return [guest.less_idle(reading) for reading in guest.readings(f"""
        pm_load; sleep 2
        echo {pack} | meter write $PM/load; sleep 2
        echo 'm[0-9]*' | meter write $PM/selected
        pm_unload""")]


def metrics(guest: Bench) -> None:
    def compare(label: str, few: float, many: float) -> None:
        show(f"{label}, 30", few)
        show(f"{label}, 300", many)
        show(f"{label}, 300 / 30", many / few, most=12, digits=2)

    heading("300 metrics against 30, in instructions")
    # The planner would lengthen a window of 10 ms for the 300.
    least, most = (guest.pmetrics_sample(f"shared{n}", "m[0-9]*", 20)
                   for n in (30, 300))
    compare("a sample", least, most)
    show("a further metric", (most - least) / 270, most=120)
    for pack, remark in (("shared", ""), ("own", " with an event each")):
        few, many = (load_and_plan(guest, f"{pack}{n}") for n in (30, 300))
        compare(f"loading{remark}", few[0], many[0])
        compare(f"planning{remark}", few[1], many[1])


def snapshot(guest: Bench) -> None:
    heading("All values, in instructions a value")
    rounds = 5
    *_, files, whole = guest.readings(f"""
        pm_load load=shared91 'selected=m[0-9]*'; sleep 2
        set -- $PM/[cdps][!n]*/m[0-9]*
        [ $# = 1001 ]
        meter read 1 "$@" $PM/snapshot
        meter read {rounds} "$@"
        meter read {rounds} $PM/snapshot
        pm_unload""")
    show("1,001 files", files.instructions / rounds / 1001)
    show("snapshot", whole.instructions / rounds / 1001)
    show("files / snapshot", files.instructions / whole.instructions,
         least=10, digits=2)


def history(guest: Bench) -> None:
    heading("All of a history, in instructions")
    costs = []
    for windows in (1000, 10000):
        reading, = guest.readings(f"""
            pm_load history={windows} interval_ms={INTERVAL_MS}
            sleep {windows * INTERVAL_MS // 1000 + 1}; pm_write enable 0
            meter read 1 $PM/history; pm_unload""")
        costs.append(reading.instructions)
        show(f"{windows:,} windows", reading.instructions)
    show("10,000 / 1,000", costs[1] / costs[0], most=11, digits=2)


def our_events(trace: list[str], name: str = "") -> Counter[str]:
    """Count pmetrics' timers and work items, and the events inside them."""
    counts: Counter[str] = Counter()
    awaited: dict[str, str] = {}
    for line in trace:
        if match := re.search(r"\[(\d+)\] +[\d.]+: (\w+):", line):
            cpu, event = match.groups()
            if event in CALLBACKS and f"{name} [pmetrics]" in line:
                awaited[cpu] = CALLBACKS[event]
                counts["callbacks"] += 1
            elif event == awaited.get(cpu):
                del awaited[cpu]
            elif cpu in awaited:
                counts[event] += 1
    return counts


def quiet(guest: Bench) -> None:
    events = [*ALLOCATIONS, *CALLS, *WAKE_UPS, *CALLBACKS, *CALLBACKS.values()]

    def watch(script: str) -> Counter[str]:
        return our_events(guest.trace(events, script))

    heading("Traced in pmetrics' timers and work items")
    guest.sh(f"pm_load load=four selected={FOUR} interval_ms={INTERVAL_MS}")
    counts = watch("sleep 1")
    show("steady state: callbacks in 1 s", counts["callbacks"])
    for label, names in (("allocations", ALLOCATIONS),
                         ("cross-CPU calls", CALLS), ("wake-ups", WAKE_UPS)):
        show(f"steady state: {label}", sum(counts[name] for name in names),
             most=0)
    # Several, since a window may end before the watcher has asked for it.
    counts = watch("cat $PM/generation >/dev/null; sleep 0.103\n" * 5)
    if not any(counts[name] for name in WAKE_UPS):
        raise harness.Error(
            "the trace missed the wake-up that generation causes")
    guest.sh("pm_write selected ''")
    show("nothing selected: callbacks in 10 s",
         watch("sleep 10")["callbacks"], most=0)
    guest.sh("pm_write selected ipc; pm_write enable 0")
    show("enable 0: callbacks in 10 s", watch("sleep 10")["callbacks"], most=0)
    guest.sh("pm_unload")


def cpus(samples: int) -> None:
    selections = {"default here, 2 events": "",
                  "default as on x86, 5 events": "load=five_events"}
    ours, floor, memory = {}, {}, {}
    for n in (4, 40):
        with Bench(n, samples // 2, FILES) as guest:
            floor[n] = guest.floor_sample()
            ours[n] = guest.pmetrics_sample("four", FOUR)
            memory[n] = list(map(guest.memory_by_use, selections.values()))

    heading("A CPU's sample, in instructions")
    for n in ours:
        show(f"floor, {n} CPUs", floor[n])
        show(f"pmetrics, {n} CPUs", ours[n])
    show("40 against 4, % apart", abs(ours[40] / ours[4] - 1) * 100, most=10,
         digits=1)

    heading("Kernel memory, in KiB")
    for label, few, many in zip(selections, memory[4], memory[40]):
        uses = {use: (many[use] - few[use]) / 36 / KIB for use in few}
        each = sum(uses.values())
        show(f"{label}: each CPU", each, most=16, digits=1)
        for use, kib in uses.items():
            show(f"{label}: of that, {use}", kib, digits=1)
        show(f"{label}: fixed", sum(few.values()) / KIB - 4 * each)


def in_the_timer(guest: harness.Guest) -> float:
    """Return a sample's instructions on the median CPU, less the interrupt."""
    return statistics.median(map(float, guest.sh(
        "awk 'NR > 1 { print $5 / $2 }' /sys/kernel/debug/pmetrics/cost"
    ).split()))


def large(samples: int) -> None:
    heading("Ten times the usual size")
    with Bench(1, samples, FILES) as guest:
        for n in (40, 400):
            show(f"{n} metrics: instructions a sample",
                 guest.pmetrics_sample(f"shared{n}", "m[0-9]*", 20))
            show(f"{n} metrics: KiB in all",
                 guest.memory(f"load=shared{n} 'selected=m[0-9]*'") / KIB)
    for n in (25, 256):
        with Bench(n, samples, FILES) as guest:
            guest.sh(f"pm_load load=four selected={FOUR} "
                     f"interval_ms={INTERVAL_MS}; sleep 1", TIMEOUT_S)
            show(f"{n} CPUs: instructions in the timer", in_the_timer(guest))
            guest.sh("pm_unload", TIMEOUT_S)
            show(f"{n} CPUs: KiB in all, default as on x86",
                 guest.memory("load=five_events") / KIB)


def msrs(samples: int) -> None:
    """The kernel's own tracepoints count them, inside our callbacks."""
    accesses = ("rdpmc", "read_msr", "write_msr")
    events = [*accesses, *CALLBACKS, *CALLBACKS.values()]
    cases = (("4 events", f"load=four selected={FOUR}", "timer_expired"),
             ("default", "", "timer_expired"),
             ("a turn of 4 for 4", "load=turns 'selected=m[0-9]*'",
              "take_turn"))
    files = {**FILES, f"{PACKS}/turns.metrics": "".join(
        f"metric m{i} = cpu@event\\={0xc2 + i % 2}\\,cmask\\={i}@\n"
        for i in range(8))}

    heading("The x86 drivers, on a MODEL of the hardware: each time")
    for machine, reserve in (("qemu-zen3", 1), ("qemu-icelake", 4)):
        with Traced(machine, smp="1", files=files, tools=False) as guest:
            for label, parameters, function in cases:
                guest.sh(f"pm_load {parameters} reserve={reserve} "
                         f"interval_ms={2 * INTERVAL_MS}; sleep 10")
                if label == "4 events":
                    show(f"{machine}, {label}: instructions in the timer",
                         in_the_timer(guest))
                counts = our_events(guest.trace(events, "sleep 2"), function)
                guest.sh("pm_unload")
                for access in accesses:
                    show(f"{machine}, {label}: {access}",
                         counts[access] / counts["callbacks"], digits=1)


def expiry(samples: int) -> None:
    cpuid = "GenuineIntel-6-8F-4"
    files = {f"{PACKS}/server.metrics": run(
        sys.executable, harness.ROOT / "userspace/pmetrics-import",
        harness.pmu_events(), "--cpuid", cpuid)}
    script = f"""
        pm_load cpuid={cpuid} load=server 'selected=*'
        sleep {max(samples // 800, 2)}
        cd /sys/kernel/debug/pmetrics
        grep -c '^system' values
        awk 'NR > 1 {{ print $6 }}' cost
        cd /; pm_unload"""

    heading("All of Sapphire Rapids' metrics, on SIMULATED PMUs")
    for name, guest, simulate in (
            ("arm64", Bench(1, samples, files, pmu=False),
             "sim_load sapphirerapids"),
            ("x86-64", harness.Guest("sapphirerapids", smp="1", qemu=ICOUNT,
                                     files=files, tools=False), "")):
        with guest:
            measured, worst = guest.sh(simulate + script, TIMEOUT_S).split()
        show(f"{name}: metrics measured", int(measured))
        show(f"{name}: longest expiry, in instructions", int(worst),
             most=50000)


def switch(guest: Bench) -> None:
    """Two processes pass a byte back and forth: two switches a round.

    The guest never idles, so its nanoseconds are its instructions. The meter's
    counter would miss those for which perf takes it off to switch cgroups.
    """
    rounds = 10  # in a stretch: so short that few hold a tick or other work

    def cost(cgroups: str, before: str = "") -> float:
        """Not the median, which jumps as the scheduler's paths change."""
        guest.sh("sleep 10")  # for what a change leaves to be done later
        stretches = sorted(reading.ns for reading in guest.readings(
            f"{before} meter switch {rounds} {cgroups}"))
        undisturbed = stretches[:len(stretches) * 9 // 10]
        return statistics.mean(undisturbed) / rounds / 2

    def scopes(count: int) -> None:
        guest.sh(f"""
            seq {count} | sed 's|.*|scope s& = cgroup /&|' >{PACKS}/s.metrics
            pm_write load s""")

    heading("Added to a context switch, with four events, in instructions")
    same, other = f"{CGROUPS}/1 {CGROUPS}/1", f"{CGROUPS}/1 {CGROUPS}/2"
    guest.sh(f"mount -t cgroup2 none {CGROUPS}; mkdir {other}")
    # Until some controller is turned on, a cgroup has none for perf either.
    guest.sh(f"echo +pids >{CGROUPS}/cgroup.subtree_control")
    bare = {pair: cost(pair) for pair in (same, other)}
    perf = f"perf stat -a -o /dev/null -e {','.join(EVENTS)}"
    show("perf stat --for-each-cgroup", cost(
        other, f"{perf} --for-each-cgroup 1,2") - bare[other])
    guest.sh(f"pm_load load=four selected={FOUR} interval_ms=60000")
    show("no scope of tasks", cost(other) - bare[other], most=5)
    for count in (2, 1000):
        scopes(count)
        show(f"{count} scopes, the owner stays", cost(same) - bare[same],
             most=100)
        show(f"{count} scopes, the owner changes", cost(other) - bare[other],
             most=800)
    guest.sh(f"pm_unload; rmdir {other}; umount {CGROUPS}")


def scope_memory(samples: int) -> None:
    heading("Kernel memory for 200 cgroups on 64 CPUs, in KiB")
    text = "".join(f"scope s{i} = cgroup /{i}\n" for i in range(200))
    with Bench(64, samples, {**FILES, f"{PACKS}/s.metrics": text}) as guest:
        without, with_scopes = (guest.memory(f"load=five_events{more}")
                                for more in ("", ",s"))
    show("default as on x86, 5 events", (with_scopes - without) / KIB)


def size(samples: int) -> None:
    heading("pmetrics.ko for arm64, in KiB")
    kernel = kernels.get(kernels.DEFAULT, ARM64)
    tree = BUILD / "minimal-arm64"
    with locked(tree):
        build.mirror(tree)
        build.kbuild(kernel, tree, Path(), "PMETRICS_MINIMAL=1")
        minimal = (tree / "pmetrics.ko").read_bytes()

    for name, module, most in (
            ("everything", build.modules(kernel)["pmetrics.ko"], 224),
            ("minimal", minimal, 128)):
        files = {}
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, "pmetrics.ko")
            for option in ("--strip-debug", "--strip-unneeded"):
                path.write_bytes(module)
                run(f"{ARM64.cross_compile}strip", option, path)
                files[f"/{option}"] = path.read_bytes()
        with Bench(1, samples, files) as guest:
            for option, text in files.items():
                show(f"{name}, {option[1:]}: file", len(text) / KIB)
                show(f"{name}, {option[1:]}: loaded", int(guest.sh(
                    f"insmod {option}; cat /sys/module/pmetrics/coresize; "
                    "pm_unload")) / KIB, most=most)
        show(f"{name}, the last with xz", len(lzma.compress(text)) / KIB)

    heading("The reader for x86-64, static with musl, in KiB")
    for name, tiny, most in (("reader", False, 192), ("TINY=1", True, 80)):
        show(name, build.musl_reader(tiny).stat().st_size / KIB, most=most,
             digits=1)


# Parts that share a guest, by its CPUs; then those that boot their own.
SHARED: dict[int, list[Callable[[Bench], None]]] = {
    1: [sample, busy, asleep, read, metrics, history, switch],
    4: [snapshot, quiet]}
ALONE: list[Callable[[int], None]] = [cpus, large, scope_memory, expiry, msrs,
                                      size]


def main() -> None:
    names = [part.__name__ for part in (*SHARED[1], *SHARED[4], *ALONE)]
    parser = argparse.ArgumentParser(prog="make bench ARGS=",
                                     description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART",
                        help=f"of: {' '.join(names)} (default: all)")
    parser.add_argument("--samples", type=int, default=4000,
                        help="to average over (default: %(default)s)")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(names):
        parser.error(f"no part named {' '.join(sorted(unknown))}")
    if args.samples < 4:
        parser.error("--samples must be at least 4")
    wanted = args.parts or names

    print(f"Linux {kernels.get(kernels.DEFAULT, ARM64).release}, under QEMU "
          f"{ICOUNT}.\nThese are guest instructions, not time on hardware.")
    for nr_cpus, parts in SHARED.items():
        if parts := [part for part in parts if part.__name__ in wanted]:
            with Bench(nr_cpus, args.samples, FILES,
                       perf=bool({sample, busy, switch} & {*parts})) as guest:
                for part in parts:
                    part(guest)
    for other in ALONE:
        if other.__name__ in wanted:
            other(args.samples)


if __name__ == "__main__":
    main()
