"""One of four simulated cards goes wrong. Every share that reaches the pool is good, the other cards keep
earning, and the table, the API and the log tell one story."""

import os
import re
import signal
import unittest

from operator_kit import PATIENCE, Case, Rig

OTHERS = ("gpu0", "gpu2", "gpu3")
MINING = "name=*hash*:after=30"  # past the known answers


class Cards(Case):
    def start(self, faults: str, *flags: object, cards: int = 4) -> Rig:
        self.pool = self.start_pool(target=1)
        simulator = {"GPUSIM_DEVICES": str(cards), "GPUSIM_DELAY_MS": "2", "GPUSIM_FAULTS": faults}
        self.rig = self.start_rig("-o", self.pool.endpoint, "--batch", 2, *flags, **simulator)
        return self.rig

    def finish(self) -> None:
        self.rig.stop()
        accepted, dropped = re.findall(r"shares: (\d+) accepted, 0 stale, 0 rej.* (\d+) dropped", self.rig.log)[-1]
        self.assertIn(self.pool.stop_and_count(), range(int(accepted), int(accepted) + int(dropped) + 1))
        self.assertNotIn("gpusim: error", self.rig.log)

    def assert_all_agree(self, state: str, cause: str) -> None:
        self.assertIn(cause, self.rig.reaches("gpu1", state)["reason"])
        table = self.rig.next_table()
        self.assertRegex(table, rf"(?m)^gpu1 04:00 Simulated {state} ")
        self.assertIn(cause, " ".join(table.partition("! gpu1:")[2].split()))
        self.assertLessEqual(max(map(len, table.splitlines())), 80)
        self.rig.logged(rf"^\[.*gpu1.*{re.escape(cause)}")
        self.assertIn(f'zkrig_device_state{{device="gpu1",state="{state}"}} 1\n', self.rig.ask("/metrics")[1])

    def test_a_card_that_fails_is_out_while_the_others_go_on(self) -> None:
        rig = self.start(f"sticky:device=1:{MINING}", "--restart-pause", 3000)
        self.assert_all_agree("restart", "CUDA_ERROR_ILLEGAL_ADDRESS")
        self.assertRegex(rig.device("gpu1")["reason"], r"restart 1 of 5 in \d+ s$")
        rig.earns(*OTHERS)
        self.assertEqual(rig.summary()["restarts"], 0)
        self.finish()

    def test_a_card_that_hangs_is_tried_again(self) -> None:
        rig = self.start(f"hang:device=1:{MINING}:once=hung", "--watchdog", 6, "--restart-pause", 2)
        self.assert_all_agree("restart", "seems to have hung")
        before = rig.summary()["results"]["shares_good"]
        rig.worker_pid(2)
        self.assertGreaterEqual(rig.summary()["results"]["shares_good"], before)
        rig.reaches("gpu1", "proving")
        rig.earns("gpu1", *OTHERS)
        self.assertEqual([it["faults"] for it in rig.summary()["devices"]], [0, 1, 0, 0])
        self.assertIn("! gpu1: back after fault 1", rig.next_table())
        self.finish()

    def test_a_card_that_keeps_computing_wrongly_stays_out(self) -> None:
        rig = self.start("wrong:device=1:after=40", "--restarts", 1, "--restart-pause", 0.1)
        self.assert_all_agree("out", "it stays out after 2 faults")
        rig.worker_pid(3)
        rig.reaches("gpu0", "proving")
        rig.earns(*OTHERS)
        summary = rig.summary()
        self.assertEqual((summary["restarts"], rig.device("gpu1")["state"]), (2, "out"))
        self.assertIn("failed the CPU's check", rig.device("gpu1")["reason"])
        self.assertGreaterEqual(rig.device("gpu1")["wrong"], 2)
        self.assertEqual(summary["results"]["shares_wrong"], rig.device("gpu1")["wrong"])
        self.assertEqual(rig.log.count("using gpu1"), 2)
        self.finish()

    def test_a_hot_card_rests_until_it_has_cooled(self) -> None:
        heat = "heat:device=1:count=3:celsius=91,heat:device=1:after=3:count=4:celsius=78"
        rig = self.start(heat, "--tstop", "_,85,85,85", "--tstart", 70)
        self.assert_all_agree("cooling", "reached 91C")
        attempts = re.compile(r'zkrig_attempts_total\{device="gpu1"\} (\d+)')
        rig.until(lambda: rig.device("gpu1")["temperature"] == 78)
        before = attempts.findall(rig.ask("/metrics")[1])
        rig.earns(*OTHERS)
        after = attempts.findall(rig.ask("/metrics")[1])
        self.assertEqual((rig.device("gpu1")["state"], after), ("cooling", before))
        rig.logged("gpu1 has cooled to 56C")
        rig.earns("gpu1")
        readings = [(it["bus_id"], it["temperature"], it["power"]) for it in rig.summary()["devices"]]
        self.assertEqual(readings, [(f"{1 + 3 * i:02X}:00.0", 55 + i, 150) for i in range(4)])
        self.assertEqual(rig.summary()["restarts"], 0)
        self.finish()

    def test_a_worker_that_is_killed_is_replaced(self) -> None:
        rig = self.start("", "--restart-pause", 1)
        rig.earns("gpu1", *OTHERS)
        before = rig.summary()["devices"]
        os.kill(rig.worker_pid(), signal.SIGKILL)
        rig.logged("error: the worker died of signal 9")
        for old, new in zip(before, rig.summary()["devices"], strict=True):
            self.assertGreaterEqual(new["accepted"], old["accepted"])
            self.assertEqual(new["faults"], 0)
        self.assertIn("worker restarts 1\n", rig.next_table())
        rig.earns("gpu1", *OTHERS)
        rig.stop()
        self.pool.stop_and_count()

    def test_a_rig_whose_only_card_is_lost_says_so_and_ends(self) -> None:
        rig = self.start(f"sticky:{MINING}", "--restarts", 1, "--restart-pause", 0.1, cards=1)
        self.assertEqual(rig.child.wait(PATIENCE), 1)
        self.assertRegex(rig.log.splitlines()[-1], "every device has failed: gpu0: .*ILLEGAL_ADDRESS.*2 faults")
        self.assertNotIn("using the CPU", rig.log)

    def test_a_list_of_temperatures_must_match_the_cards(self) -> None:
        rig = self.start("", "--tstop", "80,80", cards=1)
        self.assertEqual(rig.child.wait(PATIENCE), 2)
        self.assertIn("has 2 values, but zkrig devices lists 1 GPU:", rig.log)


if __name__ == "__main__":
    unittest.main()
