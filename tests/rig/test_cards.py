"""One of four simulated cards goes wrong. Every share that reaches the pool is good, the other cards keep
earning, and the table, the API and the log tell one story."""

import os
import re
import signal
import subprocess
import unittest

from operator_kit import PATIENCE, PROGRAM, Case, Rig, environment

OTHERS = ("gpu0", "gpu2", "gpu3")
MINING = "name=*hash*:after=30"  # past the known answers
PAST_OPENING = "after=40"  # likewise, in copies to the host


class Cards(Case):
    def start(self, faults: str, *flags: object, cards: int = 4, target: int = 1) -> Rig:
        self.pool = self.start_pool(target)
        simulator = {"GPUSIM_DEVICES": str(cards), "GPUSIM_DELAY_MS": "2", "GPUSIM_FAULTS": faults}
        self.rig = self.start_rig("-o", self.pool.endpoint, "--batch", 2, *flags, **simulator)
        return self.rig

    def finish(self) -> None:
        self.rig.stop()
        accepted, dropped = re.findall(
            r"shares: (\d+) accepted, 0 stale, 0 rej.* (\d+) dropped", self.rig.log
        )[-1]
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
        rig = self.start(f"hang:device=1:{MINING}:once=hung", "--watchdog", 6, "--restart-pause", 3000)
        self.assert_all_agree("restart", "seems to have hung")
        before = rig.summary()["results"]["shares_good"]
        os.kill(rig.worker_pid(), signal.SIGTERM)  # the sound cards then do not wait out the pause
        rig.worker_pid(2)
        self.assertGreaterEqual(rig.summary()["results"]["shares_good"], before)
        rig.reaches("gpu1", "proving")
        rig.earns("gpu1", *OTHERS)
        self.assertEqual([it["faults"] for it in rig.summary()["devices"]], [0, 1, 0, 0])
        self.assertIn("! gpu1: back after fault 1", rig.next_table())
        self.finish()

    def test_a_card_that_keeps_computing_wrongly_stays_out(self) -> None:
        rig = self.start(f"wrong:device=1:{PAST_OPENING}", "--restarts", 1, "--restart-pause", 0.1)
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

    def test_a_card_that_is_wrong_without_a_share_to_show_is_found(self) -> None:
        # No share may be under way as the fault begins, or its check would find the card first.
        stingy, generous = self.start_pool(1 << 60), self.start_pool(8)
        flags = [
            "-o",
            stingy.endpoint,
            "-o",
            generous.endpoint,
            "-d",
            "1,cpu",
            "--batch",
            2,
            "--restart-pause",
            3000,
        ]
        rig = self.rig = self.start_rig(*flags, GPUSIM_DEVICES="2", GPUSIM_FAULTS=f"blank:{PAST_OPENING}")
        rig.logged("injected: blank")
        stingy.stop()
        self.assert_all_agree("restart", "found no share where dozens were due")
        self.assertEqual((rig.device("gpu1")["wrong"], rig.device("cpu")["faults"]), (0, 0))

    def test_a_card_that_makes_a_wrong_proof_is_named(self) -> None:
        def run(*arguments: object) -> None:
            command = [PROGRAM, *map(str, arguments)]
            subprocess.run(command, cwd=self.folder, env=environment(), check=True, timeout=PATIENCE)

        run("bench", "groth16", "--log-n", 3, "--seconds", 0.01, "--save", "key")
        files = [next(self.folder.glob(f"key/*.{kind}")) for kind in ("zkey", "wtns")]
        pool = self.start_job_pool()
        flags = ["-o", pool.endpoint, "-d", 1, "--restart-pause", 3000]
        rig = self.rig = self.start_rig(*flags, GPUSIM_DEVICES="2", GPUSIM_FAULTS=f"blank:{PAST_OPENING}")
        proofs = 0
        while "is taken out" not in rig.log:
            run("submit", "--pool", pool.logged(r"(http://127.0.0.1:\d+)"), *files, "proof", "public")
            proofs += 1
        rig.logged("gpu1.*made a proof that does not verify")
        rig.until(lambda: rig.device("gpu1").get("faults") == 1)
        rig.until(lambda: rig.summary()["results"]["shares_good"] == proofs)
        self.assertEqual(rig.device("gpu1")["wrong"], 1)
        rig.stop()

    def test_a_hot_card_rests_until_it_has_cooled(self) -> None:
        heat = "heat:device=1:count=3:celsius=91,heat:device=1:after=3:celsius=78,heat:device=2:count=3"
        rig = self.start(heat, "--tstop", "_,85,85,85", "--tstart", 70)
        self.assert_all_agree("cooling", "reached 91C")
        attempts = re.compile(r'zkrig_attempts_total\{device="gpu1"\} (\d+)')
        rig.logged("gpu2 has cooled to 57C")
        rig.until(lambda: rig.device("gpu1")["temperature"] == 78)
        before = attempts.findall(rig.ask("/metrics")[1])
        rig.earns(*OTHERS)
        after = attempts.findall(rig.ask("/metrics")[1])
        self.assertEqual((rig.device("gpu1")["state"], after), ("cooling", before))
        readings = [(it["bus_id"], it["temperature"], it["power"]) for it in rig.summary()["devices"]]
        self.assertEqual(
            readings, [(f"{1 + 3 * i:02X}:00.0", t, 150) for i, t in enumerate((55, 78, 57, 58))]
        )
        self.assertEqual(rig.summary()["restarts"], 0)
        self.finish()

    def test_the_cpu_stands_in_only_until_a_card_works(self) -> None:
        rig = self.start("sticky:once=failed", "--restart-pause", 0.1, cards=1)
        rig.reaches("gpu0", "proving")
        self.assertEqual([(it["id"], it["faults"]) for it in rig.summary()["devices"]], [("gpu0", 1)])
        self.assertEqual(rig.log.count("using the CPU"), 1)

    def test_a_dead_card_spoils_no_reload(self) -> None:
        """Only once the file is gone does the card that -d names fail its opening test, and then for good."""
        spare, config = self.folder / "spare", self.folder / "rig.yaml"
        spare.touch()
        config.write_text("devices: 0,1\n")
        rig = self.start("sticky:device=1:once=spare", "-c", config, "--restart-pause", 3000, cards=2)

        def reload(text: str) -> None:
            spare.unlink()
            config.write_text(text)
            rig.child.send_signal(signal.SIGHUP)

        rig.earns("gpu1")
        reload("devices: 0,1\nstreams: 1\n")
        self.assertIn("ILLEGAL_ADDRESS", rig.reaches("gpu1", "restart")["reason"])
        rig.earns("gpu0")
        self.assertNotIn("keeping the old settings", rig.log)
        reload("devices: 0,7\n")
        rig.logged("keeping the old settings: GPU 7 was asked for")
        rig.until(lambda: rig.device("gpu1").get("faults") == 2)
        rig.earns("gpu0")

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

    def test_mig_instances_stay_themselves_in_a_new_worker(self) -> None:
        self.pool = self.start_pool(1)
        simulator = {"GPUSIM_DEVICES": "3", "GPUSIM_MIG": "2", "GPUSIM_MEMORY": "1G,2G,4G"}
        rig = self.start_rig("-o", self.pool.endpoint, "--batch", 2, "--restart-pause", 0.1, **simulator)

        def devices() -> list[tuple[object, ...]]:
            rig.earns("gpu0", "gpu1", "gpu2")
            rig.until(lambda: all(it["temperature"] for it in rig.summary()["devices"]))
            members = ("uuid", "bus_id", "temperature", "power")
            return [tuple(it[name] for name in members) for it in rig.summary()["devices"]]

        before = devices()
        self.assertEqual(len({it[0] for it in before}), 3)
        self.assertEqual([it[1:] for it in before], [("01:00.0", 55, None)] * 2 + [("07:00.0", 57, 150)])
        self.assertIn(f'pci="0000:01:00.0",uuid="{before[1][0]}"', rig.ask("/metrics")[1])
        os.kill(rig.worker_pid(), signal.SIGKILL)
        rig.logged("using gpu2", 2)
        self.assertEqual(devices(), before)
        opened = re.findall("using gpu.*", rig.log)
        self.assertEqual(opened[:3], opened[3:])

    def test_an_integrated_gpu_mines_within_max_memory(self) -> None:
        flags = ["-o", self.start_pool(1).endpoint, "--batch", 2, "--max-memory", "128M"]
        rig = self.start_rig(*flags, GPUSIM_DEVICES="1", GPUSIM_INTEGRATED="1", GPUSIM_CAPABILITY="8.7")
        rig.earns("gpu0")
        self.assertRegex(rig.log, "using gpu0: .* sm_87, up to 111 MiB of memory")
        rig.stop()

    def test_a_rig_whose_only_card_is_lost_says_so_and_ends(self) -> None:
        rig = self.start(f"sticky:{MINING}", "--restarts", 1, "--restart-pause", 0.1, cards=1)
        self.assertEqual(rig.child.wait(PATIENCE), 1)
        self.assertRegex(
            rig.log.splitlines()[-1], "every device has failed: gpu0: .*ILLEGAL_ADDRESS.*2 faults"
        )
        self.assertNotIn("using the CPU", rig.log)

    def test_a_list_of_temperatures_must_match_the_cards(self) -> None:
        rig = self.start("", "--tstop", "80,80", cards=1)
        self.assertEqual(rig.child.wait(PATIENCE), 2)
        self.assertIn("has 2 values, but zkrig devices lists 1 GPU:", rig.log)


if __name__ == "__main__":
    unittest.main()
