"""`zkrig bench` on simulated cards: its table, and the tuning that it leaves for `run`."""

import json
import re
import subprocess
import unittest
from typing import Any

from operator_kit import PATIENCE, PROGRAM, Case, environment

MODEL, WATTS = "Simulated GPU", 150
SMALL = ("--log-n", "2", "--seconds", "0.1")  # the degree of the kit's pool


class Bench(Case):
    def bench(self, *flags: str, code: int = 0, **variables: str) -> subprocess.CompletedProcess[str]:
        simulator = {"GPUSIM_DEVICES": "2", "GPUSIM_DELAY_MS": "1", **variables}
        variables = environment(XDG_CACHE_HOME=str(self.folder), **simulator)
        command = [PROGRAM, "bench", *flags]
        done = subprocess.run(
            command, env=variables, capture_output=True, text=True, timeout=PATIENCE, check=False
        )
        self.assertEqual(done.returncode, code, done.stderr)
        return done

    def write_tuning(self, version: int = 1, **entry: Any) -> str:
        card = {"model": MODEL, "workload": "aleo", "log_n": 2, "streams": 3, "batch": 5, **entry}
        path = self.folder / "mine.json"
        path.write_text(json.dumps({"version": version, "cards": [card]}))
        return str(path)

    def test_each_card_has_its_rate_spread_power_and_work_per_joule(self) -> None:
        report = json.loads(self.bench("ntt-goldilocks", *SMALL, "--json").stdout)
        self.assertEqual([card["id"] for card in report["devices"]], ["gpu0", "gpu1"])
        for figures, watts in [(report, 2 * WATTS), *((card, WATTS) for card in report["devices"])]:
            self.assertAlmostEqual(figures["watts"] / watts, 1, delta=0.05)
            self.assertAlmostEqual(figures["per_joule"] * figures["watts"] / figures["rate"], 1, delta=0.001)
        self.assertTrue(all(card["spread"] > 0 for card in report["devices"]))

    def test_the_table_shows_no_power_that_was_not_measured(self) -> None:
        table = self.bench("ntt-goldilocks", *SMALL, "-d", "1,cpu").stdout
        self.assertRegex(
            table, r"\nDEVICE .* SPREAD +WATTS +PER JOULE  NAME\ngpu1 .* [\d.]+% +1[45]\d\S* +[\d.]+  "
        )
        self.assertRegex(table, r"\ncpu .* [\d.]+% +- +-  .*\nall +[\d.]+ +- +-\n")

    def test_tuning_is_saved_for_each_model_and_run_uses_it(self) -> None:
        path = self.write_tuning(model="a card that is elsewhere")
        log = self.bench(*SMALL, "--tune", "--tuning", path, "--streams", "3").stderr
        trials = re.findall(r" with 3 streams and batches (?:of (\d+)|that size themselves): (.*)", log)
        self.assertEqual(len(trials), 4, log)
        winner = int([batch for batch, outcome in trials if "the best so far" in outcome][-1] or 0)
        other, tuned = json.loads((self.folder / "mine.json").read_text())["cards"]
        self.assertEqual(other["model"], "a card that is elsewhere")
        self.assertEqual(
            tuned, {"model": MODEL, "workload": "aleo", "log_n": 2, "streams": 3, "batch": winner}
        )

        rig = self.start_rig(
            "-o", self.start_pool().endpoint, "--tuning", path, "--verbose", GPUSIM_DEVICES="1"
        )
        rig.logged(f"gpu0: 3 streams, batches of {winner or 'up to'}")
        rig.earns("gpu0")

    def test_streams_are_searched_and_the_file_is_in_the_cache(self) -> None:
        log = self.bench(*SMALL, "--tune", "--batch", "2", GPUSIM_DEVICES="1").stderr
        self.assertEqual(
            re.findall(r" with (.*) streams? and batches of 2: ", log), ["the usual", "1", "3", "4"]
        )
        self.assertEqual(json.loads((self.folder / "zkrig/tuning.json").read_text())["version"], 1)

    def test_a_flag_beats_the_tuning_and_a_tuning_that_does_not_fit_is_dropped(self) -> None:
        flags = (*SMALL, "--verbose", "-d", "0", "--tuning")
        self.assertIn(
            "gpu0: 3 streams, batches of 2,", self.bench(*flags, self.write_tuning(), "--batch", "2").stderr
        )
        log = self.bench(*flags, self.write_tuning(streams=16, batch=65536), GPUSIM_MEMORY="64M").stderr
        self.assertRegex(
            log, r"gpu0 goes without its tuning: .* needs [\s\S]*gpu0: 2 streams, batches of up to"
        )

    def test_a_file_that_cannot_be_read_stops_no_work_and_is_never_overwritten(self) -> None:
        for change, cause in [
            ({"version": 2}, "its version is 2"),
            ({"streams": 99}, "cards[0]: streams is 99"),
        ]:
            path = self.write_tuning(**change)
            before = (self.folder / "mine.json").read_text()
            self.assertIn(f"{path}: {cause}", self.bench(*SMALL, "--tune", "--tuning", path, code=1).stderr)
            self.assertEqual((self.folder / "mine.json").read_text(), before)
        self.assertIn(f"not tuned: {path}: {cause}", self.bench(*SMALL, "-d", "0", "--tuning", path).stderr)

    def test_there_must_be_something_to_tune(self) -> None:
        self.assertIn("--tune is for GPUs", self.bench(*SMALL, "--tune", "--cpu-only", code=2).stderr)
        self.assertIn(
            "--tune is not for the workload ntt-bn254", self.bench("ntt-bn254", "--tune", code=2).stderr
        )


if __name__ == "__main__":
    unittest.main()
