# SPDX-License-Identifier: GPL-2.0
"""What people write: C's operators, powers, tiny numbers and pasted counts."""
import operator

import test_lang

COMPARISONS = {"<=": operator.le, ">=": operator.ge, "==": operator.eq,
               "!=": operator.ne}
COUNTS = "zero\t0\none\t1\nten\t10\nbig\t1e18\n#smt_on\t0\n"


class Case(test_lang.Case):
    def gives(self, wanted):
        """Takes a value, or None for no value, for each formula."""
        got = self.evaluate("".join(f"metric m{i} = {formula}\n" for i, formula
                                    in enumerate(wanted)), COUNTS)
        self.assertEqual(
            {formula: None if text == "nan" else float(text)
             for formula, text in zip(wanted, got.values())}, wanted)

    def warned(self, text, cause):
        done = self.pmetrics("check", "\n" + text)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertRegex(done.stderr,
                         f"^pmetrics: file: line 2: warning: .*{cause}.*\n$")


class Operators(Case):
    def test_comparisons(self):
        operands = {"-1": -1, "zero": 0, "1": 1, "one": 1, "ten": 10}
        self.gives({f"{a}{symbol}{b}": function(x, y)
                    for symbol, function in COMPARISONS.items()
                    for a, x in operands.items() for b, y in operands.items()})

    def test_they_round_as_doubles(self):
        self.gives({f"one / ten * 100 {symbol} 10": function(1 / 10 * 100, 10)
                    for symbol, function in COMPARISONS.items()})

    def test_nan_is_passed_on(self):
        self.gives({formula: None for symbol in COMPARISONS for formula in
                    (f"NaN {symbol} one", f"1 {symbol} one / zero", "!NaN")})

    def test_logic_and_precedence_are_those_of_c(self):
        self.gives({"!zero": 1, "!ten": 0, "!!!!!!ten": 1, "!zero * 5": 5,
                    "-!0": -1, "!-1": 0, "!ten == 1": 0, "ten&&one": 1,
                    "one || one && zero": 1, "zero && NaN": 0, "NaN || 2": 1,
                    "0 == 1 < 0": 1, "2 != 3 >= 3": 1, "3 > 2 >= 2": 0,
                    "2 == 2 && 3": 1, "3 <= 1 + 2": 1})

    def test_one_equals_sign_points_to_two(self):
        self.refused("alarm a = cycles = 0", "compare with '=='")


class Powers(Case):
    def test_a_power_has_no_value_and_check_warns(self):
        for formula in ("cycles / 2^20", "cycles / 2 ^ 20 / duration_time",
                        "cycles^2", "2^cycles", "cycles * 10^-1", "cycles^-2",
                        "cycles^0.5", "cycles > 2^20", "cycles^2 > 5"):
            with self.subTest(formula):
                done = self.pmetrics("eval", f"metric m = {formula}",
                                     counts="cycles\t8\nduration_time\t1")
                self.assertEqual(done.stdout, "m\tnan\n")
                self.assertIn("not a power", done.stderr)
                self.warned(f"metric m = {formula}", "not a power")

    def test_check_looks_everywhere(self):
        for text in ("metric m = 2^20 if #smt_on else 1",
                     "metric m = 1 if #smt_on else ipc^2",
                     "metric m = 2^20 if has_event(cycles) else 1",
                     "alarm a = ipc > 1; clear ipc < 2^3",
                     "for pmu=cpu_atom; metric m = 2^20\n"
                     "for pmu=cpu_core; metric m = 1"):
            self.warned(text, "not a power")

    def test_exclusive_or_keeps_its_meaning(self):
        self.gives({"one ^ 1": 0, "0 ^ ten": 1, "ten > 5 ^ one > 3": 1,
                    "ten > 5 ^ zero": 1, "ten > 5 ^ 3 < ten": 0,
                    "(ten - 5) ^ (2 * zero)": 1, "2^20 if #smt_on else 3": 3})
        self.accepted("metric 2x = 1; metric m = cycles > 5 ^ 2x")


class TinyNumbers(Case):
    def test_a_tiny_factor_has_no_value_and_check_warns(self):
        for formula in ("1e-18 * 1e18", "cycles * -1e-15", "cycles / 1e-18",
                        "1e-9 * 1e-9 * cycles", "cycles; unit 1e-18J"):
            with self.subTest(formula):
                self.assertEqual(self.value(formula, "cycles\t1e18"), "nan")
                self.warned(f"metric m = {formula}", "six digits")

    def test_an_underflow_has_no_value(self):
        self.gives(dict.fromkeys([
            "one / big", "one / big * big", "-one / big / big * big * big",
            "one / 1e30", "ten / (zero + 1e-18)", "max(one / big, 0)",
            "one / 1e30 < one / 1e25", "(one / big + one / big) * big"]))
        self.assertEqual(self.value("a * 1e18", "a\t1e-18"), "nan")

    def test_what_does_not_depend_on_the_lost_digits_keeps_its_value(self):
        self.gives({"5 + one / big": 5, "one / (ten + 1e-18)": 0.1,
                    "ten > 1e-18": 1, "one / 1e30 > 0": 1, "zero / big": 0,
                    "-one / 1e30 < 0": 1, "one / big * zero": 0,
                    "max(-one / big, 0)": 0, "max(one / big, 2)": 2,
                    "1 if one / 1e30 else 2": 1})
        # What rounding leaves of a difference of 0 is no underflow.
        self.assertAlmostEqual(
            float(self.value("100 * (1 - one / 3 * 3)", COUNTS)), 0, 12)
        self.assertAlmostEqual(float(self.value("1e-13 * 1e13")), 1, 6)


class Counts(Case):
    def test_nanoseconds_are_not_taken_for_seconds(self):
        for name in ("duration_time", "cpu_time"):
            self.refused("metric m = 1", "is in seconds",
                         f"{name}\t1500000000")
            for time in ("1500000000 ns", "1.5 s", "1.500"):
                self.assertEqual(self.value(name, f"{name}\t{time}"),
                                 "1.500000")
        self.assertEqual(self.value("cpu_time", "cpu_time\t2e7 s"),
                         "20000000.000000")

    def test_points_between_thousands_are_not_taken_for_decimals(self):
        for count in ("1.234", "123.000", "1.234.567", "-12.345"):
            self.refused("metric m = 1", "thousands", f"a\t{count}")
        for count in ("0.125", "1.25", "1.1250", "1234.125", "1.125e3"):
            self.assertEqual(float(self.value("a", f"a\t{count}")),
                             float(count))
