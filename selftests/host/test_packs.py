# SPDX-License-Identifier: GPL-2.0
# Imported packs, and the manual's own, at work on simulated PMUs.
# kernels: 6.12
# timeout: 900
import re
import textwrap
import unittest
from pathlib import Path

import live
import perf_data
import harness
from harness import arch, build, cache, coverage, kernels

MODELS = {"spr": "x86/sapphirerapids", "skx": "x86/skylakex",
          "zen4": "x86/amdzen4", "n2": "arm64/arm/neoverse-n2-v2",
          "imx8mm": "arm64/freescale/imx8mm/sys"}


def manuals_pack():
    manual = (harness.ROOT / "Documentation/add-a-metric.rst").read_text()
    return textwrap.dedent(
        re.search(r"ddr\.metrics``::\n((?:\n|    .*\n)+)", manual)[1])


def two_alarms():
    pack = perf_data.pack("6.12", MODELS["spr"], "--alarms")
    return re.sub(r"(?m)^alarm (?!tma_backend_bound |tma_retiring ).*\n", "",
                  pack)


def module_with_packs():
    kernel = kernels.get("gcov" if coverage.wanted() else kernels.DEFAULT,
                         arch.ARCHES["amd64"])
    tree = cache.BUILD / f"packs-{kernel.headers.name}"
    with cache.locked(tree):
        build.mirror(tree)
        (tree / "a.metrics").write_text(perf_data.pack("6.12", MODELS["spr"]))
        (tree / "b.metrics").write_bytes(
            b"\xef\xbb\xbfmetric twice = 2 * tma_retiring\r\n\tunit 100%")
        build.kbuild(kernel, tree, Path(), f"PACKS=a.metrics {tree}/b.metrics")
        return (tree / "pmetrics.ko").read_bytes()


class Packs(unittest.TestCase):
    """One guest plays each machine in turn. Values follow from its rates."""

    @classmethod
    def setUpClass(cls):
        files = {f"{live.FIRMWARE}/{name}.metrics":
                 perf_data.pack("6.12", model)
                 for name, model in MODELS.items()}
        files[f"{live.FIRMWARE}/whole.metrics"] = perf_data.in_one_group(
            perf_data.pack("6.12", MODELS["spr"]))
        files[f"{live.FIRMWARE}/ddr.metrics"] = manuals_pack()
        files[f"{live.FIRMWARE}/alarms.metrics"] = two_alarms()
        files["/packed.ko"] = module_with_packs()
        cls.guest = harness.Guest("sapphirerapids", needs=["reader"],
                                  files=files)
        cls.guest.__enter__()

    @classmethod
    def tearDownClass(cls):
        cls.guest.__exit__(None)

    def setUp(self):
        self.addCleanup(self.guest.run, "rmmod pmetrics")

    def start(self, machine, parameters):
        self.guest.sh(f"sim_switch {machine}; "
                      f"pm_load interval_ms=200 {parameters}")

    def expect(self, scope, **wanted):
        live.expect(self.guest, scope, wanted)

    def test_top_down_on_skylake(self):
        self.start("skylake", "cpuid=GenuineIntel-6-55-4 load=skx "
                   "selected=TopdownL1")
        self.guest.sh("sim 'cpu: rate 0x20010d 50M'")  # recovery cycles
        slots = 4 * 2500 / 2 / 100
        self.expect("cpu0", tma_retiring=1500 / slots,
                    tma_frontend_bound=1000 / slots,
                    tma_bad_speculation=(1700 - 1500 + 4 * 50 / 2) / slots,
                    tma_backend_bound=100 - (1000 + 1700 + 100) / slots)

    def test_skylakes_half_a_core_is_not_a_commands_share(self):
        """With no work on the other thread, it would give twice perf's."""
        self.start("skylake", "cpuid=GenuineIntel-6-55-4 load=skx "
                   "selected=tma_retiring 'define=scope one = cpus 0'")
        stat = "pmetrics stat -M tma_retiring -- taskset 1 spin user 300 2>&1"
        self.assertNotIn("tma_retiring", self.guest.sh("ls $PM/scopes/one"))
        self.assertRegex(self.guest.run(stat).stdout,
                         "tma_retiring is unavailable: .*whole cores")
        self.assertIn("its scopes are cpu,core,die,package,system",
                      self.guest.sh("cat $PM/metrics/tma_retiring/status"))

        smt = "/sys/devices/system/cpu/smt/control"
        self.addCleanup(self.guest.sh, f"echo on >{smt}")
        self.guest.sh(f"echo off >{smt}; "
                      "eventually test -e $PM/scopes/one/tma_retiring")
        share = re.search(r"tma_retiring +([\d.]+)", self.guest.sh(stat))[1]
        self.assertAlmostEqual(float(share), 1500 / (4 * 20), delta=0.2)

    def test_top_down_on_sapphire_rapids(self):
        self.start("sapphirerapids", "load=spr selected=TopdownL1")
        self.guest.sh("sim 'cpu: rate 0x10ad 100M'")  # micro-ops dropped
        self.expect("cpu0", tma_retiring=15, tma_frontend_bound=25 - 1,
                    tma_bad_speculation=10 + 1, tma_backend_bound=50)

    def test_top_down_on_zen_4(self):
        self.start("zen4", "cpuid=AuthenticAMD-25-11-1 load=zen4 "
                   "selected=PipelineL1")
        slots = 6 * 2000 / 100
        self.expect("cpu0", retiring=1500 / slots, frontend_bound=3000 / slots,
                    bad_speculation=(1800 - 1500) / slots,
                    backend_bound=6000 / slots, smt_contention=1200 / slots)

    def test_top_down_on_neoverse(self):
        # Before r0p3, an N2 counts one stalled slot too many in each cycle.
        for midr, erratum in (("410fd490", 20), ("410fd493", 0)):
            self.start("neoverse", f"cpuid=0x00000000{midr} load=n2 "
                       "selected=TopdownL1")
            issued, missed = 100 - 82 + erratum, 100 * 8 / 2000
            self.expect("cpu0", retiring=issued * 15 / 18,
                        frontend_bound=32 - erratum - missed,
                        bad_speculation=issued * 3 / 18 + 4 * missed,
                        backend_bound=50 - 3 * missed)
            self.guest.sh("pm_unload")

    def test_every_available_metric_of_sapphire_rapids_gets_a_value(self):
        self.start("sapphirerapids", "")
        seconds = self.guest.sh(
            '{ time -f %e sh -c "echo whole > $PM/load"; } 2>&1').strip()
        # At the shortest window, one late slice costs a set its only turn.
        self.guest.sh("pm_write interval_ms 5000; pm_write selected pack")
        pack = live.metrics(perf_data.pack("6.12", MODELS["spr"]))
        unavailable = {name: status for name, status in
                       live.statuses(self.guest).items()
                       if name in pack and status.startswith("unavailable")}
        missing = set(pack) - set(unavailable)
        for _ in range(20):
            self.guest.sh("wait_windows 1", timeout=300)
            missing -= set(live.values(self.guest, "system"))
            if not missing:
                break
        print(f"# the Sapphire Rapids pack loads in {seconds} s under "
              f"emulation; {len(pack) - len(unavailable)} of its {len(pack)} "
              "metrics are available")
        self.assertEqual(missing, set())
        self.assertEqual(unavailable, {})

    def test_a_pack_goes_in_by_the_reader_and_by_the_shell(self):
        file = f"{live.FIRMWARE}/spr.metrics"
        for command in (f"pmetrics load {file}",
                        f"{{ echo begin; cat {file}; echo end; }}>$PM/define"):
            self.start("sapphirerapids", "")
            self.guest.sh(f"{command}; pm_write selected tma_retiring")
            self.expect("cpu0", tma_retiring=15)
            self.guest.sh("pm_unload")

    def test_a_pack_for_another_cpu_defines_nothing_here(self):
        self.start("sapphirerapids", "")
        before = live.statuses(self.guest).keys()
        self.guest.sh("pm_write load skx; pm_write load imx8mm")
        self.assertEqual(live.statuses(self.guest).keys(), before)

    def test_packs_are_embedded_in_their_order(self):
        self.guest.sh("sim_switch sapphirerapids; insmod /packed.ko "
                      "interval_ms=200 selected=twice,ipc")
        self.expect("cpu0", twice=30, ipc=1200 / 2000)

    def test_thresholds_raise_alarms_where_perf_would(self):
        # Back end over 20%: it is 50%. Retiring over 70%: it is 15% to 20%.
        self.start("sapphirerapids", "load=alarms")
        self.guest.sh("cd $PM/alarms; eventually grep -qx "
                      "'cpu0 cpu1 cpu2 cpu3' tma_backend_bound/raised")
        self.assertEqual(self.guest.sh("cat $PM/alarms/tma_retiring/count"),
                         "0\n")
        self.guest.sh("sim 'cpu: rate 0x02c2 90G cpus=2'; eventually "
                      "grep -qx cpu2 $PM/alarms/tma_retiring/raised")

    def test_the_manuals_ddr_metrics(self):
        self.start("imx8mm", "cpuid=0x00000000410fd030")
        self.guest.sh(f"pmetrics check {live.FIRMWARE}/ddr.metrics; cd $PM; "
                      "echo ddr > load; echo +ddr > selected")
        self.expect("system", ddr_bw=16 * (100 + 50), ddr_busy=100 * 150 / 750)

    def test_an_socs_imported_metrics(self):
        self.start("imx8mm", "cpuid=0x00000000410fd030 load=imx8mm "
                   "'selected=imx8mm_*' 'define=metric share = "
                   "imx8mm_ddr_read.all / imx8mm_ddr_write.all'")
        self.guest.sh("pm_write selected +share")
        self.expect("system", share=100 / 50)
