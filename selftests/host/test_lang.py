# SPDX-License-Identifier: GPL-2.0
"""The definitions language, through "pmetrics check" and "pmetrics eval"."""
import math
import os
import random
import subprocess
import tempfile
import unittest
from fractions import Fraction
from pathlib import Path

import harness

SEED = int(os.environ.get("SEED", "1"))

CLEAN = """\
# Two ratios.
event uops = cpu/event=0xc2,umask=2/

metric upc = d_ratio(uops, cycles / 2 if #smt_on else cycles)
    unit 1uops/cycle
    description Micro-ops; per cycle
metric user = cycles:u / cycles
    unit 100%
"""
COUNTS = "uops\t3000\ncycles\t4000\ncycles:u\t1500\n#SMT_on\t1\n"
VALUES = {"upc": "1.500000", "user": "37.500000"}


class Case(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.reader = harness.host_reader()

    def pmetrics(self, command, text, *args, counts=None):
        with tempfile.TemporaryDirectory() as directory:
            for name, data in (("file", text), ("counts", counts or "")):
                Path(directory, name).write_bytes(
                    data.encode() if isinstance(data, str) else data)
            if counts is not None:
                args += ("--counts", "counts")
            return subprocess.run([self.reader, command, "file", *args],
                                  cwd=directory, capture_output=True,
                                  text=True, timeout=120)

    def evaluate(self, text, counts="", *args):
        done = self.pmetrics("eval", text, *args, counts=counts)
        self.assertEqual(done.returncode, 0, done.stderr)
        return dict(line.split("\t") for line in done.stdout.splitlines())

    def value(self, formula, counts="", *args):
        return self.evaluate(f"metric m = {formula}", counts, *args)["m"]

    def accepted(self, text, *args):
        done = self.pmetrics("check", text, *args)
        self.assertEqual((done.returncode, done.stderr), (0, ""))

    def refused(self, text, message, counts=None):
        command = "check" if counts is None else "eval"
        done = self.pmetrics(command, text, counts=counts)
        self.assertEqual((done.returncode, done.stdout), (1, ""))
        self.assertIn(message, done.stderr)


class Values(Case):
    def test_small_and_negative_values_have_no_exponent(self):
        self.assertEqual(self.value("1 / 2 - 1"), "-0.500000")
        self.assertEqual(self.value("3.25e-9"), "0.00000000325000")
        self.assertEqual(self.value("2 / 3"), "0.666666667")

    def test_division_by_zero(self):
        for zero in ("0", "z"):
            self.assertEqual(self.value(f"1923 / {zero}", "z\t0"), "nan")
            self.assertEqual(self.value(f"d_ratio(5, {zero})", "z\t0"),
                             "0.000000")
            self.assertEqual(self.value(f"1 if 1 else 1 / {zero}", "z\t0"),
                             "1.000000")

    def test_a_rate_in_billions_is_exact(self):
        """1e-9 has only ten digits in fixed point, which 1e12 would show."""
        counts = "n\t3000000000000000000000\nduration_time\t1.5\ncpu_time\t3"
        for formula, value in (
                ("n / duration_time * 1e-9", "2000000000000.000000"),
                ("d_ratio(n, cpu_time) / 1e9", "1000000000000.000000"),
                ("n / cpu_time / 1e8", "10000000000000.000000"),
                ("cpu_time / duration_time * 1e-9", "0.00000000200000")):
            self.assertEqual(self.value(formula, counts), value)

    def test_what_is_missing_is_never_zero(self):
        for formula, cause in [("max(cycles, 1)", "no count for cycles"),
                               ("d_ratio(1, cpu_time)", "for cpu_time"),
                               ("max(duration_time, 1)", "duration_time"),
                               ("1 + #num_dies", "no count for #num_dies"),
                               ("source_count(a)", "source_count(a)"),
                               ("a * 1e38", "overflows")]:
            done = self.pmetrics("eval", f"metric m = {formula}",
                                 counts="a\t2")
            self.assertEqual(done.stdout, "m\tnan\n")
            self.assertIn(cause, done.stderr)

    def test_a_name_with_a_count_stands_for_it(self):
        text = ("metric a = 1; metric IPC = 2\n"
                "metric m = a + IPC + has_event(x) + has_event(cycles)\n"
                r"metric n = cpu@e\=1\,f@k * source_count(X)")
        counts = "a\t10\nipc\t7\nx\t0\ncpu@e=1,f@k\t-1.5\nsource_count\t4"
        values = self.evaluate(text, counts)
        self.assertEqual((values["m"], values["n"]),
                         ("13.000000", "-6.000000"))

    def test_round_values_compare_as_in_doubles(self):
        for formula in ("0.7 * ten % 10", "0.9 * ten % 10",
                        "one / ten * 100 > 10", "one / 3 * 3 < 1",
                        "one / ten * 100 > 9.99999999999"):
            wanted = eval(formula, {"one": 1, "ten": 10})
            self.assertEqual(self.value(formula, "one\t1\nten\t10"),
                             f"{wanted:.6f}", formula)

    def test_a_metric_does_not_take_over_an_events_name(self):
        text = ("event uops = cpu/event=1/; metric uops = 7; metric faults = 8"
                "; metric a = uops; metric b = faults; metric c = 9\n"
                "for cpuid=other; event c = cpu/event=2/\n"
                "for all; metric d = c; metric Cycles = 5; metric e = Cycles")
        values = self.evaluate(text, "", "--cpuid", "this")
        self.assertEqual([values[name] for name in "abde"],
                         ["nan", "nan", "9.000000", "5.000000"])

    def test_modifiers_keep_their_case(self):
        self.assertEqual(self.value("CYCLES:H", "cycles:h\t1\ncycles:H\t2"),
                         "2.000000")
        self.assertEqual(self.value("cycles:H", "cycles:h\t1"), "nan")

    def test_cpuid_and_pmu_pick_definitions(self):
        text = ("for cpuid=GenuineIntel-6-97 pmu=cpu_core; metric m = 1\n"
                "for cpuid=GenuineIntel-6-97 pmu=cpu_atom; metric m = 2\n"
                "for cpuid=0x00000000410fd490\n"
                "metric m = 3 + strcmp_cpuid_str(0x410fd493)\n")
        for args, expected in [
                ("", "3"), ("--cpuid AuthenticAMD-25-1-1", None),
                ("--cpuid GenuineIntel-6-97-2 --pmu cpu_core", "1"),
                ("--cpuid GenuineIntel-6-97 --pmu cpu_atom", "2"),
                ("--cpuid 0x00000000410fd492", "3"),
                ("--cpuid 0x411fd490", "4")]:
            self.assertEqual(self.evaluate(text, "", *args.split()).get("m"),
                             expected and expected + ".000000", args)


class Files(Case):
    def test_as_people_save_them(self):
        for change in [
                lambda text: text,
                lambda text: text.replace("\n", "\r\n"),
                lambda text: text.replace("\n", "\r"),
                lambda text: "\ufeff" + text,
                lambda text: text.rstrip(),
                lambda text: text.replace(" ", "\t"),
                lambda text: text.replace("\t", "   "),
                lambda text: text.replace("\n", " \t\n\n"),
                lambda text: text.replace("Micro-ops", "Micro-op\u00e9s"),
                lambda text: text.replace("Micro", "\xb5").encode("latin-1"),
                lambda text: text.replace("uops", "UOPS", 1),
                lambda text: text.replace("cycles", "Cycles", 2)]:
            self.accepted(change(CLEAN))
            self.assertEqual(self.evaluate(change(CLEAN), COUNTS), VALUES)
            self.assertEqual(self.evaluate(CLEAN, change(COUNTS)), VALUES)

    def test_what_a_word_processor_or_locale_changes_is_refused(self):
        for formula, message in [
                ("cycles * 0,5", "22: decimal comma"),
                ("min(cycles * 0,5, 1)", "26: decimal comma"),
                ("cycles \u2212 1", "19: typographic minus"),
                ("cycles \u2013 1", "19: typographic dash"),
                ("1e\u22123", "14: typographic minus"),
                ("\u2018cycles\u2019", "12: typographic quote"),
                ("cpu@event=\u201c1\u201d@", "22: typographic quote"),
                ("2\u00a0* 2", "13: no-break space"),
                ("1; unit 6,1e-5MB", "21: decimal comma"),
                ("1; unit 1e\u22126MB", "22: typographic minus"),
                ("1; unit 1\u00b5s; x", "25: unknown keyword")]:
            self.refused(f"\ufeff# one\r\n\r\nmetric m = {formula}\r\n",
                         f"file: line 3, column {message}")
        self.refused(CLEAN.encode("utf-16"), "UTF-16")

    def test_bad_counts_are_refused(self):
        for counts, message in [
                ("a\t1\nb\t1,5", "line 2, column 4: decimal comma"),
                ("a\t1 000", "line 1, column 4: expected the end"),
                ("a", "line 1, column 2: expected a tab and a number"),
                ("a\t1\na\t2", "different counts for a")]:
            self.refused("metric m = 1", message, counts)

    def test_a_typo_gets_the_nearest_name(self):
        self.refused(CLEAN + "metric x = 2 * usre",
                     "line 9, column 16: unknown name 'usre'; "
                     "did you mean 'user'?")

    def test_check_knows_the_catalog(self):
        self.accepted("metric m = ipc * UOPS:k; alarm a = upi_bw_read > 2")
        self.refused("metric m = IPC", "unknown name 'IPC'")

    def test_what_could_only_mislead_is_refused(self):
        self.refused("event CPU = cycles", "'CPU' is reserved")
        self.refused("for cpuid=AuthenticAMD-25-[[:xdigit:]]+",
                     "column 29: this takes globs, not regular expressions")

    def test_a_cycle_among_events_is_blamed_on_the_newest(self):
        for terms in ("", "/cmask=1/"):
            self.refused(f"event a = cycles\nevent b = a{terms}\n"
                         f"event a = b{terms}",
                         "line 3, column 11: cycle among events: a -> b -> a")

    def test_cycles_are_found_for_each_kind_of_core(self):
        text = ("for pmu=cpu_core; metric a = b; metric b = {}\n"
                "for pmu=cpu_atom; metric a = 1; metric b = a\n")
        self.accepted(text.format("1"))
        self.refused(text.format("a"), "cycle among metrics: b -> a -> b")


def lines(template, n):
    return "".join(template.format(i=i, next=i + 1) + "\n" for i in range(n))


class Limits(Case):
    def test_each_limit_is_exact(self):
        for limit, make in [
                (320, lambda n: f"metric {'n' * n} = 1"),
                (1024, lambda n: f"event e = {'p' * (n - 3)}/t/"),
                (32, lambda n: f"event e = p/{','.join('t' * n)}/"),
                (4000, lambda n: f"metric m = 1; description {'d' * n}"),
                (16384, lambda n: f"metric m = {'-' * (n - 1)}1"),
                (128, lambda n: f"metric m = {'(' * n}1{')' * n}"),
                (64, lambda n: lines("metric m{i} = m{next}", n - 1) +
                 f"metric m{n - 1} = 1"),
                (64, lambda n: "metric m0 = 1\n" +
                 lines("metric m{next} = m{i}", n - 1)),
                (8, lambda n: "event e0 = cycles\n" +
                 lines("event e{next} = e{i}", n - 1)),
                (8, lambda n: "event e0 = cpu/event=1/\n" +
                 lines("event e{next} = e{i}/cmask=1/", n - 1)),
                (256, lambda n: lines("for cpuid={i}; metric m = 1", n)),
                (32768, lambda n: lines("metric m{i} = 1", n)),
                (131072, lambda n: lines("event e{i} = p/t/", n))]:
            with self.subTest(limit=limit):
                self.accepted(make(limit))
                self.refused(make(limit + 1), f" {limit}")

    def test_a_text_may_be_4_mib(self):
        text = "metric m = 1;" * 100000
        self.accepted(text.ljust(4 << 20))
        self.refused(text.ljust((4 << 20) + 1), f"limit of {4 << 20} bytes")

    def test_all_formulas_together(self):
        text = lines("metric m{i} = 1" + "+1" * 8000, 66)
        self.refused(text, "1048576 operands and operators")

    def test_a_program_is_bounded(self):
        text = lines("metric m{i} = m{next}" + "+a" * 8000, 9) + "metric m9=a"
        values = self.evaluate(text, "a\t1")
        self.assertEqual((values["m0"], values["m1"]), ("nan", "64001.000000"))

    def test_shared_references_do_not_multiply_the_work(self):
        text = "metric m0 = a\n" + lines("metric m{next} = m{i} + m{i}", 63)
        self.assertEqual(self.evaluate(text, "a\t1")["m63"], f"{2**63}.000000")

    def test_each_allocation_may_fail(self):
        program = harness.host_program(
            "starve", ["selftests/host/lang/starve.c",
                       "selftests/fuzz/definitions.c",
                       *sorted(harness.ROOT.glob("module/lang/*.c"))],
            ["-Imodule", "-Wl,--wrap=calloc", "-fsanitize=address,undefined",
             "-fno-sanitize-recover=all"])
        seeds = harness.ROOT.glob("selftests/fuzz/seeds/definitions/*")
        many = lines("metric m{i} = p@e={i}@ / (1 + cs)", 40).encode()
        for text in [many, *map(Path.read_bytes, seeds)]:
            calls = subprocess.check_output([program], input=text)
            self.assertGreater(int(calls), 20)


def strict(function):
    return lambda a, b: None if None in (a, b) else function(a, b)


def rounded(value):
    """To the nearest 2^-64, as after every operation."""
    steps = math.floor(abs(value) * 2**64 + Fraction(1, 2))
    return Fraction(steps if value > 0 else -steps, 2**64)


def stepwise(function):
    """Its operands are first rounded to doubles."""
    return strict(lambda a, b: function(float(a), float(b)))


divide = strict(lambda a, b: rounded(Fraction(a) / b) if b else None)

# perf's operators, with their precedence. None is NaN.
OPERATORS = {
    "|": (1, lambda a, b: 1 if a or b else None if None in (a, b) else 0),
    "^": (2, strict(lambda a, b: int(bool(a) != bool(b)))),
    "&": (3, lambda a, b: 0 if 0 in (a, b) else None if None in (a, b) else 1),
    "<": (4, stepwise(lambda a, b: int(a < b))),
    ">": (4, stepwise(lambda a, b: int(a > b))),
    "+": (5, strict(lambda a, b: a + b)),
    "-": (5, strict(lambda a, b: a - b)),
    "*": (6, strict(lambda a, b: rounded(a * b))),
    "/": (6, divide),
    "%": (6, stepwise(lambda a, b: int(a) - int(b) * int(Fraction(
        int(a), int(b))) if int(b) else None)),
}
FUNCTIONS = {
    "d_ratio": lambda a, b: 0 if b == 0 else divide(a, b),
    "min": lambda a, b: b if None in (a, b) else min(a, b),
    "max": lambda a, b: b if None in (a, b) else max(a, b),
}
ATOM = 7


class RandomFormulas(Case):
    def formula(self, depth, least=0):
        """Text, with no bracket that precedence does not need, and value."""
        kind = self.random.random() if depth else 0
        if kind < 0.1:
            rank = ATOM
            text, value = self.random.choice(self.leaves)
        elif kind < 0.2:
            rank = ATOM
            text, value = self.formula(depth - 1, ATOM)
            text, value = "-" + text, value and -value
        elif kind < 0.35:
            rank = 0
            (a, x), (b, y), (c, z) = (self.formula(depth - 1, needed)
                                      for needed in (1, 1, 0))
            text, value = f"{a} if {b} else {c}", z if y == 0 else x
        elif kind < 0.5:
            rank = ATOM
            name = self.random.choice(list(FUNCTIONS))
            (a, x), (b, y) = self.formula(depth - 1), self.formula(depth - 1)
            text, value = f"{name}({a}, {b})", FUNCTIONS[name](x, y)
        else:
            symbol = self.random.choice([*OPERATORS, *"+-*/"])
            rank, function = OPERATORS[symbol]
            a, x = self.formula(depth - 1, rank)
            b, y = self.formula(depth - 1, rank + 1)
            if symbol == "^":  # beside a number it would be taken for a power
                a, b = f"(({a}) + 0)", f"({b})"
            text, value = f"{a}{symbol}{b}", function(x, y)
        return (f"({text})" if rank < least else text), value

    def test_against_exact_arithmetic(self):
        """Constants are folded and counts are not, so this covers both."""
        self.random = random.Random(SEED)
        self.leaves = [("0", 0), ("1", 1), ("7", 7), (".25", Fraction(1, 4)),
                       ("NaN", None), ("zero", 0), ("one", 1), ("x", 37),
                       ("y", Fraction(-5, 2)), ("#num_dies", 2)]
        counts = "zero\t0\none\t1\nx\t37\ny\t-2.5\n#num_dies\t2\n"
        formulas = []
        for i in range(3000):
            text, value = self.formula(self.random.randint(1, 4))
            formulas.append((text, value))
            if i < 10 and (not value or 0.01 < abs(value) < 100):
                self.leaves.append((f"m{i}", value))
        values = self.evaluate("".join(
            f"metric m{i} = {text}\n" for i, (text, _) in enumerate(formulas)),
            counts)
        for i, (text, value) in enumerate(formulas):
            got, where = values[f"m{i}"], f"{text}, seed {SEED}"
            if value is None:
                self.assertEqual(got, "nan", where)
            else:
                self.assertTrue(math.isclose(float(got), value, rel_tol=1e-8),
                                f"{got}, not {float(value)}: {where}")
