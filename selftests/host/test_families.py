# SPDX-License-Identifier: GPL-2.0
"""The module gives the values that perf 7.2 printed for the five families.

The simulator counts what perf counted, under perf's encodings and exclude
bits, and nothing under any other.
"""

import collections
import csv
import re
import unittest

import harness

VECTORS = harness.ROOT / "selftests/vectors/families.tsv"
TOLERANCE = 0.002
TRIES = 20

MACHINES = {"AuthenticAMD-23-1-2": "zen", "AuthenticAMD-25-1-1": "zen",
            "GenuineIntel-6-55-4": "skylake", "GenuineIntel-6-6A-0": "icelake",
            "GenuineIntel-6-86-1": "snowridge",
            "GenuineIntel-6-8F-0": "sapphirerapids"}
CPUS = {"cpu3": [3], "package0": [0, 1, 2, 3], "package1": [4, 5, 6, 7],
        "system": list(range(8))}
EXCLUDED = {"": "G", "G": "H", "kHh": "uG", "uH": "khG"}
UPI_LINKS = 3


def rate_commands(row):
    """Spread each count of a row, unevenly, over its scope's counters."""
    counts = dict(term.rsplit("=", 1) for term in row["counts"].split())
    seconds = float(counts.pop("duration_time", 1))
    cycles = "0x76" if "AMD" in row["cpuid"] else "0x3c"
    for event, count in counts.items():
        event = f"cpu/config={cycles}/" if event == "cycles" else event
        pmu, config, modifiers = re.fullmatch(r"(\w+)/config=(\w+)/(\w*)",
                                              event).groups()
        places = [(pmu, cpu) for cpu in CPUS[row["scope"]]]
        if pmu == "uncore_upi":
            places = [(f"{pmu}_{link}", cpu) for _, cpu in places[::4]
                      for link in range(UPI_LINKS)]
        exclude = EXCLUDED[modifiers] if pmu == "cpu" else ""
        weights = range(10, 10 + len(places))
        for (box, cpu), weight in zip(places, weights):
            rate = round(int(count) / seconds * weight / sum(weights))
            yield f"{box}: rate {config} {rate} cpus={cpu} exclude={exclude}"


class Families(unittest.TestCase):
    def errors(self, guest, rows):
        """Return each row's relative error in the next window."""
        values = {}
        for line in guest.sh("wait_windows 1; records $PM/snapshot "
                             f"| grep ^{rows[0]['scope']}/").splitlines():
            file, value, *_, length_us = line.split()
            values[file] = float("inf" if value == "-" else value)
            if file.endswith("/cycles_total") and value != "-":
                values[file] /= int(length_us) / 1e6
        return {row["metric"]: abs(values[f"{row['scope']}/{row['metric']}"]
                                   / float(row["value"]) - 1) for row in rows}

    def compare(self, guest, rows):
        commands = dict.fromkeys(command for row in rows
                                 for command in rate_commands(row))
        pmus = {command.partition(":")[0] for command in commands}
        lines = [*(f"{pmu}: rate * 0" for pmu in pmus), *commands]
        guest.sh("cat >$SIM/control <<END\n" + "\n".join(lines) + "\nEND\n"
                 "wait_windows 1")
        # A window is off if the host stalls a CPU in the middle of a reading.
        best = self.errors(guest, rows)
        for _ in range(TRIES):
            if max(best.values()) <= TOLERANCE:
                break
            best = {metric: min(error, best[metric])
                    for metric, error in self.errors(guest, rows).items()}
        self.assertEqual({metric: error for metric, error in best.items()
                          if error > TOLERANCE}, {})

    def check(self, smt_on):
        models = collections.defaultdict(lambda: collections.defaultdict(list))
        with VECTORS.open() as file:
            for row in csv.DictReader(file, delimiter="\t"):
                if int(row["smt_on"]) == smt_on:
                    models[row["cpuid"]][row["scope"]].append(row)
        self.assertTrue(models)

        compared = 0
        with harness.Guest("icelake",
                           smp=f"8,sockets=2,threads={1 + smt_on}") as guest:
            for cpuid, scopes in models.items():
                guest.sh(f"sim_switch {MACHINES[cpuid]}; pm_load reserve=0 "
                         f"cpuid={cpuid} interval_ms=250 "
                         "selected=upc,cycles,ilp,mlp,upi_bw")
                for scope, rows in scopes.items():
                    with self.subTest(cpuid=cpuid, scope=scope):
                        self.compare(guest, rows)
                        compared += len(rows)
                guest.sh("pm_unload")
        print(f"# {compared} values are within {TOLERANCE:.1%} of perf's")

    def test_with_smt(self):
        self.check(1)

    def test_without_smt(self):
        self.check(0)
