# SPDX-License-Identifier: GPL-2.0
"""Fixed point against exact arithmetic, on edge and seeded random operands."""
import itertools
import os
import random
import subprocess
import unittest
from decimal import Context, Decimal
from fractions import Fraction

import harness

ONE = 1 << 64
NAN = -1 << 191
OVERFLOW = NAN + (1 << 128)
UNDERFLOW = NAN + (2 << 128)
LOWEST = NAN + (3 << 128)
SEED = int(os.environ.get("SEED", "1"))
LIMBS = [0, 1, 2, 2**31, 2**32 - 1, 2**32, 2**32 + 1, 2**63 - 1, 2**63,
         2**63 + 2**32 - 1, 2**64 - 2**32, 2**64 - 2, 2**64 - 1]


def nearest(a, b):
    """a / b, with ties away from zero."""
    magnitude = (2 * abs(a) + abs(b)) // (2 * abs(b))
    return magnitude if (a < 0) == (b < 0) else -magnitude


def coarse(n):
    """53 significant bits, but never fewer than halves."""
    spare = abs(n).bit_length() - 53
    if spare <= 0 or abs(n) >> 128:
        return n
    step = 1 << min(spare, 63)
    return nearest(n, step) * step


def modulo(a, b):
    a, b = coarse(a), coarse(b)
    if abs(b) < ONE:
        return None
    return (abs(a) // ONE) % (abs(b) // ONE) * (ONE if a > 0 else -ONE)


# In the order of enum pmet_op. None is NaN.
OPERATIONS = [
    lambda a, b: a + b,
    lambda a, b: a - b,
    lambda a, b: nearest(a * b, ONE),
    lambda a, b: nearest(a * ONE, b) if b else None,
    lambda a, b: nearest(a * ONE, b) if b else 0,
    modulo,
    lambda a, b: ONE * (coarse(a) < coarse(b)),
    lambda a, b: ONE * (coarse(a) > coarse(b)),
    lambda a, b: ONE * (coarse(a) <= coarse(b)),
    lambda a, b: ONE * (coarse(a) >= coarse(b)),
    lambda a, b: ONE * (coarse(a) == coarse(b)),
    lambda a, b: ONE * (coarse(a) != coarse(b)),
    lambda a, b: ONE * (bool(a) and bool(b)),
    lambda a, b: ONE * (bool(a) or bool(b)),
    lambda a, b: ONE * (bool(a) != bool(b)),
    min,
    max,
]
MULTIPLY, DIVIDE, MODULO = 2, 3, 5


def fits(n):
    return LOWEST <= n < -NAN


def encode(n):
    n = NAN if n is None else n if fits(n) else OVERFLOW
    return f"{n % (1 << 192):048x}"


def result(op, a, b):
    """A product or quotient with under 2^20 steps keeps them, but marked."""
    n = OPERATIONS[op](a, b)
    tiny = range(-2**20, 2**20)
    if MULTIPLY <= op < MODULO and n is not None and n in tiny and \
            a not in tiny and b not in tiny:
        n = n or (1 if (a < 0) == (b < 0) else -1)
        return f"{(UNDERFLOW + n % (1 << 128)) % (1 << 192):048x}"
    return encode(n)


def shown(n, digits):
    """So many decimals, or more for as many significant digits."""
    value = Context(prec=300).divide(Decimal(n), Decimal(ONE))
    if 0 < abs(n) < ONE:
        value = Context(prec=digits).plus(value)
        digits = max(digits, digits - 1 - value.adjusted())
    return f"{value:.{digits}f}"


class Native(unittest.TestCase):
    flags = []

    @classmethod
    def setUpClass(cls):
        cls.program = harness.host_program(
            f"calculator-{cls.__name__}",
            ["selftests/host/lang/calculator.c", "module/lang/num.c"],
            ["-O2", "-Imodule", "-fsanitize=address,undefined",
             "-fno-sanitize-recover=all", *cls.flags])

    def setUp(self):
        self.random = random.Random(SEED)

    def limb(self):
        if self.random.random() < 0.5:
            return self.random.choice(LIMBS)
        return self.random.getrandbits(self.random.choice(
            [64, self.random.randint(1, 64)]))

    def number(self):
        """Any limb may be empty, as the fast paths depend on that."""
        n = sum(self.limb() << shift for shift in (0, 64, 128)
                if self.random.random() < (0.3 if shift == 128 else 0.7))
        n = -n if self.random.random() < 0.3 else n
        return n if fits(n) else self.number()

    def ask(self, pairs):
        answers = subprocess.run(
            [self.program], input="\n".join(pair[0] for pair in pairs),
            stdout=subprocess.PIPE, text=True, check=True).stdout.split()
        self.assertEqual(len(answers), len(pairs))
        for (question, expected), answer in zip(pairs, answers):
            self.assertEqual(answer, expected, f"{question}, seed {SEED}")

    def apply(self, cases):
        self.ask([(f"apply {op} {encode(a)} {encode(b)}",
                   result(op, a, b)) for op, a, b in cases])

    def test_edge_operands(self):
        edges = {sign * ((1 << bit) + step) for sign in (1, -1)
                 for bit in (0, 32, 63, 64, 96, 127, 128, 190, 191)
                 for step in (-1, 0, 1)} | {LOWEST, LOWEST + 1}
        edges = sorted(filter(fits, edges))
        self.apply(itertools.product(range(len(OPERATIONS)), edges, edges))

    def test_random_operands(self):
        ops = [*range(len(OPERATIONS)), *[MULTIPLY, DIVIDE, MODULO] * 4]
        self.apply((op, self.number(), self.number())
                   for op in ops * 1500)

    def test_quotients_near_a_whole_digit(self):
        """Long division overestimates a digit only for such operands."""
        cases = []
        while len(cases) < 10000:
            b = self.number()
            a = (b * self.limb() >> self.random.choice([0, 32, 64])) + \
                self.random.randint(-2, 2)
            if fits(a):
                cases.append((DIVIDE, a, b))
        self.apply(cases)

    def test_formatting(self):
        numbers = [self.number() for _ in range(4000)]
        numbers += [ONE // 10**power + step for power in range(19)
                    for step in (-1, 0, 1)]
        numbers += [ONE * n // 128 for n in range(256)] + [LOWEST, -NAN - 1]
        self.ask([(f"format {digits} {encode(n)}", shown(n, digits))
                  for n in numbers for digits in (6, 9)])

    def test_parsing(self):
        texts = ["2.3283064365386963e-10", "5.", ".5", "1E+3", "0e999999999",
                 "1.7e38", "1.71e38", "3e-20", "2e-20", "0." + "3" * 200,
                 "1" + "0" * 200 + "e-200", "0." + "0" * 99 + "1e100"]
        for _ in range(4000):
            whole, part = (self.random.randrange(
                10**self.random.randint(0, 25)) for _ in range(2))
            texts.append(f"{whole}.{part}e{self.random.randint(-45, 25)}")
        pairs = []
        for text in texts:
            exact = Fraction(Decimal(text).normalize(Context(prec=300)))
            n = nearest(exact.numerator * ONE, exact.denominator)
            good = fits(n) and (n or not exact)
            pairs.append((f"parse {text}", encode(n) if good else "refused"))
        self.ask(pairs)

    def test_scaling(self):
        triples = [(self.limb(), self.limb(), self.limb())
                   for _ in range(10000)]
        self.ask([(f"muldiv {a} {b} {c}",
                   str(min(nearest(a * b, c), ONE - 1) if c else ONE - 1))
                  for a, b, c in triples])


class Portable(Native):
    """The code of 32-bit machines, which have no 128-bit integers."""

    flags = ["-U__SIZEOF_INT128__"]
