# SPDX-License-Identifier: GPL-2.0
"""Under rotation, a breakdown is true of the time that its set counted."""

import unittest

from host import accuracy

WINDOWS = 20


class Phased(unittest.TestCase):
    def test_each_ilp_bucket_is_within_a_point(self):
        workload = accuracy.Workload()
        with accuracy.boot() as guest:
            windows = accuracy.run_pmetrics(guest, 300, WINDOWS)
        self.assertEqual(len(windows), WINDOWS)

        def worst(spans):
            return max(max(accuracy.errors(window.buckets,
                                           workload.truth(spans(window))))
                       for window in windows)

        own = worst(lambda window: window.counted)
        print(f"# the worst bucket is {own:.3f} points off")
        self.assertLess(own, 1)
        # Were this small too, the workload's phases would be testing nothing.
        self.assertGreater(worst(lambda window: [window.span]), 1)
