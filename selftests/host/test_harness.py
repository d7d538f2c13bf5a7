# SPDX-License-Identifier: GPL-2.0
"""The harness must notice every way in which a test can go wrong."""

import contextlib
import io
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import harness
from harness import header, kernels, ktap, lint, machine, suite


class Counting(unittest.TestCase):
    def test_results_are_counted(self):
        tally = ktap.count("1..4\nok 1 a\n  not ok 1 nested\nnot ok 2 b\n"
                           "ok 3 c # SKIP why\n# ok 9\nok 4 d\n", 1)
        self.assertEqual(str(tally), "2 passed, 1 failed, 1 skipped")
        self.assertEqual(str(ktap.count("ok 1 a\n1..1\n", 0)),
                         "1 passed, 0 failed")

    def test_a_broken_plan_or_exit_fails(self):
        for output, status in (("ok 1 a\n", 0), ("1..2\nok 1 a\n", 0),
                               ("1..1\nok 1 a\nok 2 b\n", 0), ("1..0\n", 0),
                               ("", 0), ("ok 1 a\n1..1\n", 3)):
            with self.subTest(output=output, status=status):
                self.assertEqual(len(ktap.count(output, status).failures), 1)


class Files(unittest.TestCase):
    def setUp(self):
        self.tmp = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_host_test(self, text):
        path = self.tmp / "test_sample.py"
        path.write_text(text)
        runner = suite.Runner(verbose=False)
        with contextlib.redirect_stdout(io.StringIO()):
            runner.run_job([suite.Test(path)])
        return runner.total

    def test_a_header_ends_at_the_first_code(self):
        path = self.tmp / "a.sh"
        path.write_bytes(b"\xef\xbb\xbf# smp: 4\r\n# Prose: no\r\n"
                         b"# needs: a\r\n# needs:\tb\r\ntrue\r\n# smp: 5")
        self.assertEqual(header.read(path), {"smp": "4", "needs": "a b"})

    def test_every_outcome_of_a_host_test_counts(self):
        total = self.run_host_test("""
import unittest
class A(unittest.TestCase):
    def test_pass(self): pass
    def test_skip(self): self.skipTest("why")
    def test_fail(self): self.fail()
    def test_raise(self): raise OSError
    def test_sub(self):
        with self.subTest(1): self.fail()
    @unittest.expectedFailure
    def test_excused(self): self.fail()
class B(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError
    def test_never(self): pass
""")
        self.assertEqual(str(total), "1 passed, 5 failed, 1 skipped")

    def test_a_host_test_that_exits_or_hangs_fails(self):
        self.assertTrue(self.run_host_test("import os; os._exit(0)").failures)
        total = self.run_host_test("# timeout: 1\nimport signal\n"
                                   "signal.pause()")
        self.assertIn("timed out", total.failures[-1])

    def test_only_qemus_own_fault_earns_one_more_run(self):
        for oops, runs in (("Oops: int3: 0000", 2), ("Oops: 0002", 1)):
            mark = self.tmp / str(runs)
            total = self.run_host_test(
                f"with open('{mark}', 'a') as mark: mark.write('x')\n"
                f"raise SystemExit('[    1.0] {oops} [#1]')")
            self.assertEqual(mark.read_text(), "x" * runs)
            self.assertEqual(len(total.failures), 1)

    def test_an_unknown_name_is_refused(self):
        with self.assertRaisesRegex(harness.Error, "no test named nonesuch"):
            suite.find(["harness", "nonesuch"])
        with self.assertRaisesRegex(harness.Error, "there are: .*nopmu"):
            harness.Guest("nonesuch")

    def test_every_test_names_machines_and_kernels_that_exist(self):
        for test in suite.find([], everything=True):
            if test.boot:
                with self.subTest(test.label):
                    machine.get(test.boot.machine)
                    self.assertIn(test.boot.kernel,
                                  (*kernels.DEBIAN, *kernels.OWN))

    def test_a_circle_of_includes_is_found(self):
        def circles(**texts):
            files = [Path("module", *name.split("_")[:2]).with_suffix(
                f".{name[-1]}") for name in texts]
            for path, used in zip(files, texts.values()):
                (self.tmp / path).parent.mkdir(parents=True, exist_ok=True)
                (self.tmp / path).write_text(f'#include "{used}"')
            return lint.include_circles(files, self.tmp)

        self.assertEqual(circles(a_x_c="a/y.h", a_x_h="", a_y_h=""), "")
        self.assertIn("a/y", circles(a_x_c="y.h", a_x_h="", a_y_h="a/x.h"))
        self.assertIn("module/b", circles(a_x_c="b/p.h", b_p_h="",
                                          b_q_c="a/y.h", a_y_h=""))

    def test_tolerances_hold_on_both_sides(self):
        for args, holds in (("100.9 100 1%", True), ("101.1 100 1%", False),
                            ("98.9 100 1%", False), ("-100.9 -100 1%", True),
                            ("2.4 2 0.5", True), ("1.4 2 0.5", False),
                            ("'' 0 1", False), ("nan 0 1", False),
                            ("'No data available' 0 1", False)):
            with self.subTest(args):
                status = subprocess.call(
                    ["sh", "-c", f". selftests/lib.sh; near {args}"],
                    cwd=harness.ROOT, stderr=sys.stdout)
                self.assertEqual(status == 0, holds)


class Guests(unittest.TestCase):
    def guest(self):
        return harness.Guest(smp="1", modules={}, tools=False)

    def test_output_is_exact_and_a_warning_fails(self):
        text = "".join(f"{n} \r\u00e9\t$x\n" for n in range(1000)) + "end"
        echoed = []
        with self.assertRaisesRegex(harness.Error, "WARNING: made up"):
            with self.guest() as guest:
                result = guest.run(f"printf %s '{text}'; echo no >&2; exit 7",
                                   echo=echoed.append)
                guest.sh("echo 'WARNING: made up' >/dev/kmsg")
        self.assertEqual((result.status, result.stdout, result.stderr),
                         (7, text, "no\n"))
        self.assertEqual("".join(echoed), text)

    def test_a_panic_fails_and_is_shown(self):
        with self.guest() as guest:
            with self.assertRaisesRegex(
                    harness.Error, "(?s)Kernel panic.*without its token"):
                guest.run("echo c >/proc/sysrq-trigger")

    def test_a_hang_times_out(self):
        with self.guest() as guest:
            with self.assertRaisesRegex(harness.Error, "timed out"):
                guest.run("sleep 1000", timeout=0.5)
