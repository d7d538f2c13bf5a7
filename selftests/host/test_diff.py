# SPDX-License-Identifier: GPL-2.0
"""pmetrics diff, and named scopes in every format, on generated records."""

import csv
import json
import random

from fake_module import NOT_RUN, ReaderCase, Records, samples
from prometheus import promtool

ODD = 'scopes/a "b",\x1b[2J\n\\'


def runs(columns):
    """Each key is a scope and a metric, and has a number for each run."""
    r, ids = Records(), {}
    for (scope, metric), numbers in columns.items():
        if metric not in ids:
            ids[metric] = r.metric(metric)
        for window, number in enumerate(numbers, 1):
            r.value(ids[metric], scope, number, window=window)
    return r


class Diff(ReaderCase):
    def diff(self, before, after, *args):
        return self.output("diff", self.put("before", runs(before)),
                           self.put("after", runs(after)), *args)

    def changes(self, before, after):
        text = self.diff(before, after, "-f", "json")
        return [(c["scope"], c["metric"], c["verdict"])
                for c in json.loads(text)["changes"]]

    def test_the_largest_real_change_comes_first(self):
        before = {("system", "noisy"): [1, 9, 2],
                  ("system", "small"): [10] * 3,
                  ("scopes/web", "ipc"): [2, 2.02, 1.98],
                  ("scopes/db", "ipc"): [1, 1, 1], ("system", "gone"): [1],
                  ("cpu0", "ipc"): [1, 1, 1]}
        after = {("system", "small"): [11] * 3,
                 ("system", "noisy"): [30, 2, 9],
                 ("scopes/db", "ipc"): [1.005] * 3, ("cpu0", "ipc"): [9, 9, 9],
                 ("scopes/web", "ipc"): [1, 1.02, 0.98]}
        self.assertEqual(self.changes(before, after), [
            ("scopes/web", "ipc", "real"), ("system", "small", "real"),
            ("system", "noisy", "noise"), ("scopes/db", "ipc", "noise"),
            ("system", "gone", "missing")])
        table = self.diff(before, after).splitlines()
        self.assertEqual(table[1].split(), [
            "scopes/web", "ipc", "2.000000", "1.000000", "-50.0%", "real"])
        self.assertEqual(table[-1], "2 of 4 changes are real.")

    def test_the_line_is_students(self):
        # Both errors are sqrt(1/3), with 4 degrees: t = 4.604 at 3.759 apart.
        for apart, verdict in ((3.75, "noise"), (3.77, "real")):
            self.assertEqual(self.changes(
                {("system", "m"): [9, 10, 11]},
                {("system", "m"): [n + apart for n in (9, 10, 11)]})[0][2],
                verdict)

    def test_chance_is_taken_for_a_change_one_time_in_a_hundred(self):
        noise = random.Random(1)
        before, after = ({("system", f"m{i}"):
                          [noise.gauss(100, 10) for _ in range(6)]
                          for i in range(2000)} for _ in range(2))
        verdicts = [change[2] for change in self.changes(before, after)]
        # 20 are expected, give or take 4.5; whole degrees err on the low side.
        self.assertIn(verdicts.count("real"), range(3, 34))

    def test_one_run_says_nothing_of_the_noise(self):
        table = self.diff({("system", "m"): [1]}, {("system", "m"): [2]})
        self.assertRegex(table, r"\+100.0%  unknown\n")
        self.assertIn("stat -r", table)

    def test_a_change_from_zero_has_no_percentage(self):
        text = self.diff({("system", "m"): [0, 0]}, {("system", "m"): [2, 2]},
                         "-f", "csv")
        self.assertEqual(text.splitlines()[1],
                         "system,m,0.000000,2.000000,,,real")

    def test_files_with_nothing_in_common_are_an_error(self):
        self.assertIn("no value for the same metric", self.error(
            1, "diff", self.put("a", runs({("system", "a"): [1]})),
            self.put("b", runs({("system", "b"): [1]}))))
        self.assertIn("not a snapshot or a history", self.error(
            1, "diff", self.dir / "a", self.put("text", "ipc,1\n")))


class NamedScopes(ReaderCase):
    def setUp(self):
        super().setUp()
        r = Records()
        ipc = r.metric("ipc")
        r.value(ipc, "system", 1)
        r.value(ipc, "scopes/web", 2)
        r.value(ipc, "scopes/asleep", None, reason=NOT_RUN)
        r.value(ipc, ODD, 3)
        for cpu in (0, 2, 3, 5):
            r.value(ipc, f"cpu{cpu}", None, reason=2, length_us=0)
        self.put("snapshot", r)
        self.put("history", r)

    def test_they_are_picked_by_name_or_glob(self):
        for words, scopes in (("web", ["scopes/web"]),
                              ("system,scopes/w*", ["system", "scopes/web"])):
            rows = csv.DictReader(
                self.output("show", "-f", "csv", "-s", words).splitlines())
            self.assertEqual([row["scope"] for row in rows], scopes)
        self.assertIn("a named scope, not 'wbe'",
                      self.error(2, "show", "-s", "wbe"))

    def test_names_stay_text(self):
        for args in (["show"], ["show", "-s", "scopes/a *"], ["history"],
                     ["history", "-f", "plot"], ["show", "-f", "csv"]):
            text = self.output(*args)
            self.assertIn("?[2J \\", text, args)
            self.assertNotIn("\x1b", text, args)
        values = json.loads(self.output("show", "-f", "json"))["values"]
        self.assertIn(ODD, [value["scope"] for value in values])

    def test_prometheus_has_a_label_and_takes_a_sleep_for_no_fault(self):
        text = self.output("show", "-f", "prometheus", "-s", "scopes/*")
        self.assertEqual(promtool("check", "metrics", text=text), "")
        found = samples(text)
        self.assertEqual(float(found['pmetrics_scope_ipc{scope="web"}']), 2)
        self.assertEqual(float(found['pmetrics_missing_values{metric="ipc"}']),
                         0)

    def test_the_reader_says_what_system_leaves_out(self):
        self.assertIn("system leaves out CPUs 0,2-3,5", self.output("show"))
        self.assertNotIn("leaves out", self.output("show", "-s", "web"))
        self.assertEqual(json.loads(self.output("show", "-f", "json"))
                         ["unsampled_cpus"], "0,2-3,5")
