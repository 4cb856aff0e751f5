"""Restarts, reloads and stops, on the CPU."""

import os
import signal
import socket
import time
import unittest
from pathlib import Path

from operator_kit import IS_SANITIZED, PATIENCE, Case, Pool, Rig

UNUSABLE_CACHE = "k" * 4094  # no name fits inside it, which a worker finds once a pool offers jobs


def cpu_seconds(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").glob("*/stat")
    ticks = sum(int(n) for stat in threads for n in stat.read_text().rpartition(")")[2].split()[11:13])
    return ticks / os.sysconf("SC_CLK_TCK")


def is_running(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Restarts(Case):
    def test_totals_survive_whatever_ends_the_worker(self) -> None:
        pool = self.start_pool()
        rig = self.start_rig("-o", pool.endpoint, "--restart-pause", 0.05)
        for nth, number in enumerate((signal.SIGKILL, signal.SIGTERM, signal.SIGKILL), 1):
            rig.earns("cpu")
            before = rig.summary()["results"]
            os.kill(rig.worker_pid(nth), number)
            rig.worker_pid(nth + 1)
            after = rig.summary()
            self.assertEqual(after["restarts"], nth)
            self.assertGreaterEqual(after["results"]["shares_good"], before["shares_good"])
            self.assertGreaterEqual(after["results"]["hashes_total"], before["hashes_total"])
        rig.earns("cpu")
        self.assertRegex(rig.log, r"(?s)signal 9.*restarting in 0.05 s.*signal 9.*restarting in 0.1 s")
        self.assertNotIn("because it was asked for", rig.log)
        rig.stop()
        pool.stop_and_count()

    def test_a_rig_that_has_earned_outlasts_a_worker_that_gives_up(self) -> None:
        backup = self.start_job_pool()
        first = self.start_pool()
        rig = self.start_rig(
            "-o", first.endpoint, "-o", backup.endpoint, "-r", 0, "--key-cache", UNUSABLE_CACHE
        )
        rig.earns("cpu")
        first.stop()
        rig.logged("name a folder for keys.*restarting in")
        rig.stop()

    def test_without_the_watchdog_a_death_is_the_end(self) -> None:
        rig = self.start_rig("-o", self.start_pool().endpoint, "--no-watchdog")
        os.kill(rig.worker_pid(), signal.SIGKILL)
        self.assertEqual(rig.child.wait(PATIENCE), 1)
        self.assertIn("error: the worker died of signal 9", rig.log.splitlines()[-1])

    def test_the_worker_dies_with_its_supervisor(self) -> None:
        pool = self.start_pool()
        rig = self.start_rig("-o", pool.endpoint)
        rig.earns("cpu")
        rig.discard()
        pool.until(lambda: not is_running(rig.worker_pid()))

    def test_a_worker_that_will_not_stop_is_killed(self) -> None:
        rig = self.start_rig("-o", self.start_pool(target=1 << 40).endpoint, "--algo", "groth16")
        rig.logged("the pool has only puzzles")
        os.kill(rig.worker_pid(), signal.SIGSTOP)
        rig.stop()
        self.assertIn("has not stopped when asked", rig.log)
        self.assertFalse(is_running(rig.worker_pid()))

    def test_a_log_that_nobody_reads_stops_no_work(self) -> None:
        pool = self.start_pool(target=8)
        reader, writer = socket.socketpair()
        with reader, writer:
            writer.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1)
            self.start_rig("-o", pool.endpoint, "--print-time", 0.01, stderr=writer.fileno())
            pool.logged(r"shares: \d{3,} accepted")


class Reloads(Case):
    def start(self, pool: Pool, more: str = "") -> Rig:
        self.write(pool, more)
        self.rig = self.start_rig("-c", "rig.yaml")
        self.rig.earns("cpu")
        return self.rig

    def write(self, pool: Pool, more: str = "") -> None:
        (self.folder / "rig.yaml").write_text(f"pools:\n  - url: {pool.endpoint}\n{more}")

    def reload(self, pool: Pool, more: str = "") -> None:
        self.write(pool, more)
        self.rig.child.send_signal(signal.SIGHUP)

    def test_a_new_pool_takes_over_and_the_totals_stay(self) -> None:
        first, second = self.start_pool(), self.start_pool()
        rig = self.start(first)
        self.reload(second)
        rig.until(lambda: rig.summary()["connection"]["pool"] == second.endpoint)
        rig.earns("cpu")
        rig.stop()
        counts = first.stop_and_count(), second.stop_and_count()
        self.assertGreater(min(counts), 0)
        self.assertIn(f"shares: {sum(counts)} accepted", rig.log)

    def test_bad_settings_leave_the_old_ones_in_force(self) -> None:
        pool = self.start_pool()
        rig = self.start(pool)
        self.reload(pool, "thraeds: 2\n")
        rig.logged('keeping the old settings: rig.yaml:3: unknown key "thraeds": did you mean threads')
        self.reload(pool, "log-file: no/such/folder/log\n")
        rig.logged("keeping the old settings: --log-file: cannot open")
        self.assertEqual(rig.summary()["restarts"], 0)
        self.reload(pool, "no-cpu: true\n")  # only a worker can find that there is no GPU
        rig.logged("keeping the old settings: --no-cpu is set")
        rig.earns("cpu")
        rig.stop()

    def test_settings_that_have_earned_are_never_taken_back(self) -> None:
        first, second, backup = self.start_pool(), self.start_pool(), self.start_job_pool()
        rig = self.start(first)
        self.reload(second, f"  - url: {backup.endpoint}\nretries: 0\nkey-cache: {UNUSABLE_CACHE}\n")
        rig.until(lambda: rig.summary()["connection"]["pool"] == second.endpoint)
        rig.earns("cpu")
        second.stop()
        rig.logged("name a folder for keys")
        self.assertNotIn("keeping the old settings", rig.log)
        rig.stop()

    def test_a_reload_does_not_wait_for_a_restart_that_is_pending(self) -> None:
        pool = self.start_pool()
        rig = self.start(pool, "restart-pause: 3000\n")
        os.kill(rig.worker_pid(), signal.SIGKILL)
        rig.logged("restarting in")
        self.reload(pool, "batch: 2\n")
        rig.earns("cpu")
        rig.stop()

    def test_the_log_is_rotated_without_a_restart(self) -> None:
        pool = self.start_pool()
        rig = self.start(pool, "log-file: rig.log\n")
        (self.folder / "rig.log").rename(self.folder / "old.log")
        self.reload(pool, "log-file: rig.log\nhttp-access-token: a-new-secret\n")
        rig.logged("the settings are reloaded$")
        self.assertEqual(rig.ask("/2/summary")[0], 401)
        self.assertEqual(rig.summary("a-new-secret")["restarts"], 0)
        rig.stop()
        self.assertEqual(
            (self.folder / "old.log").read_text() + (self.folder / "rig.log").read_text(), rig.log
        )


class Idling(Case):
    def test_an_idle_or_disconnected_rig_takes_under_a_hundredth_of_a_core(self) -> None:
        """This is CPU time, which a busy machine does not add to."""
        pool = self.start_pool()
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            idle = self.start_rig("-o", pool.endpoint, "--algo", "groth16", "--print-time", 30)
            lost = self.start_rig("-o", f"127.0.0.1:{closed.getsockname()[1]}", "--print-time", 30)
            idle.until(lambda: "only puzzles" in (idle.summary()["idle"] or ""))
            lost.until(lambda: "no link to" in (lost.summary()["idle"] or ""))
            families = [(rig.child.pid, rig.worker_pid()) for rig in (idle, lost)]
            before, start = [sum(map(cpu_seconds, pids)) for pids in families], time.monotonic()
            time.sleep(6)
            for pids, earlier in zip(families, before, strict=True):
                share = (sum(map(cpu_seconds, pids)) - earlier) / (time.monotonic() - start)
                self.assertLess(share, 0.1 if IS_SANITIZED else 0.01)


if __name__ == "__main__":
    unittest.main()
