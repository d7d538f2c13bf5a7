# SPDX-License-Identifier: GPL-2.0
# A panic leaves the last windows on the serial console.
import re
import statistics
import unittest

import harness

LINE = re.compile(r"pmetrics: window (\d+) at (\d+\.\d{6}) (\w+):(.*)")
MANY = [f"a_metric_with_a_long_name_{n}" for n in range(12)]
WINDOWS = 40

# There are more windows than are printed. The last few have another plan.
SCRIPT = f"""
pm_load interval_ms=50 panic_windows={WINDOWS} selected=ipc,power_pkg \
    "define={'; '.join(f'metric {name} = 1' for name in MANY)}"
wait_windows {WINDOWS}
pm_write interval_ms 300
sim 'cpu: stall 1000 cpus=2'
wait_windows 2
sim 'cpu: rate 0xc0 4200M cpus=1'
pm_write selected '+upi_bw_read,+a_metric_*'
wait_windows 5
echo "<0>generation $(cat $PM/generation)" >/dev/kmsg
echo c >/proc/sysrq-trigger
"""


class Panic(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        with harness.Guest("icelake", expect_panic=True) as guest:
            cls.console = guest.crash(SCRIPT)
        cls.lines = LINE.findall(cls.console.partition("Kernel panic")[2])
        if not cls.lines:
            raise AssertionError(f"no window was printed:\n{cls.console}")
        cls.values = {}
        for window, _, scope, text in cls.lines:
            for name, value in re.findall(r" (\w+)=(\S+)", text):
                cls.values.setdefault((scope, name), {})[int(window)] = value

    def numbers(self, scope, metric):
        return [float(text) for text in self.values[scope, metric].values()
                if text[0].isdigit()]

    def test_the_last_windows_are_printed_oldest_first(self):
        windows = [int(line[0]) for line in self.lines]
        generation = int(re.search(r"generation (\d+)", self.console)[1])
        self.assertEqual(windows, sorted(windows))
        self.assertEqual(len(set(windows)), WINDOWS)
        self.assertEqual(windows[-1] - windows[0] + 1, WINDOWS)
        self.assertGreaterEqual(windows[-1], generation)

    def test_times_lead_up_to_the_panic(self):
        panic = re.search(r"\[ *([\d.]+)\] Kernel panic", self.console)
        times = [float(time) for _, time, scope, _ in self.lines
                 if scope == "cpu0"]
        self.assertEqual(times, sorted(times))
        self.assertAlmostEqual(times[-1], float(panic[1]), delta=2)

    def test_values_show_a_change_across_plans(self):
        ipc = self.numbers("cpu1", "ipc")
        self.assertAlmostEqual(statistics.median(ipc[:3]), 2 / 3, delta=0.02)
        self.assertAlmostEqual(statistics.median(ipc[-3:]), 2, delta=0.02)

    def test_wider_scopes_are_worked_out(self):
        for scope, wanted in ("package1", 12800), ("system", 25600):
            median = statistics.median(self.numbers(scope, "upi_bw_read"))
            self.assertAlmostEqual(median / wanted, 1, delta=0.05)

    def test_cores_and_dies_are_left_out(self):
        self.assertEqual({line[2] for line in self.lines},
                         {"cpu0", "cpu1", "cpu2", "cpu3", "package0",
                          "package1", "system"})

    def test_missed_windows_say_so(self):
        self.assertIn("missed", self.values["cpu2", "ipc"].values())

    def test_long_lines_are_split_and_lose_nothing(self):
        self.assertLess(max(len(line[3]) for line in self.lines), 250)
        for name in MANY:
            self.assertEqual(set(self.numbers("cpu0", name)), {1})

    def test_energy_is_left_out(self):
        self.assertNotIn("power_pkg", self.console)
