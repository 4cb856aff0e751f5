"""zkrig submit, against a real pool and a lying one."""

import json
import signal
import subprocess
import unittest
from pathlib import Path

from harness import (
    CLIENT_TOKEN,
    CUBIC,
    PATIENCE,
    PROGRAM,
    SILENT,
    TOKENS,
    Case,
    make_certificate,
    until,
    zkrig,
)

KEY, WITNESS = CUBIC.folder / "circuit.zkey", CUBIC.folder / "witness.wtns"


class Submit(Case):
    def setUp(self) -> None:
        super().setUp()
        self.outputs = (self.folder / "proof.json", self.folder / "public.json")
        self.outputs[0].write_text("old")

    def submit(self, url: str, *flags: str, witness: Path = WITNESS) -> tuple[subprocess.Popen[bytes], Path]:
        command = (PROGRAM, "submit", "--pool", url, *flags, KEY, witness, *self.outputs)
        return self.start_process(*command, ZKRIG_TOKEN=CLIENT_TOKEN)

    def assert_proved(self, process: subprocess.Popen[bytes], log: Path) -> None:
        self.assertEqual(process.wait(PATIENCE), 0, log.read_text())
        self.assertEqual([json.loads(path.read_text()) for path in self.outputs], [CUBIC.proof, CUBIC.public])

    def assert_fails(self, started: tuple[subprocess.Popen[bytes], Path], status: int, words: str) -> None:
        self.assertEqual(started[0].wait(PATIENCE), status, started[1].read_text())
        self.assertIn(words, started[1].read_text())
        self.assertEqual((self.outputs[0].read_text(), self.outputs[1].exists()), ("old", False))

    def test_the_key_is_sent_only_once(self) -> None:
        pool = self.start_pool(*TOKENS)
        worker = self.start_worker(pool)
        for flags, uploads in (((), 1), ((), 0), (("--circuit", "named", "--priority", "-2"), 0)):
            process, log = self.submit(pool.url + "/", *flags)
            worker.prove()
            self.assert_proved(process, log)
            self.assertEqual(log.read_text().count("uploading"), uploads)
        jobs = [(job["circuit"], job["priority"]) for job in pool.get("/v1/jobs")["jobs"]]
        self.assertEqual(jobs, [("named", -2)] + [(f"zkey-{CUBIC.sha256[:16]}", 0)] * 2)

    def test_a_piped_witness_takes_up_the_job_of_its_idempotency_key(self) -> None:
        pool = self.start_pool()
        stopped = self.submit(pool.url, "--idempotency-key", "k")
        until(lambda: "submitted job" in stopped[1].read_text())
        stopped[0].terminate()
        self.assert_fails(stopped, 1, "is left with the pool")
        self.start_worker(pool).prove()
        status, out, log = zkrig(
            "submit", "--pool", pool.url, "--idempotency-key=k", KEY, "-", self.outputs[0], "-",
            stdin=CUBIC.witness,
        )  # fmt: skip
        self.assertEqual((status, json.loads(out or "0")), (0, CUBIC.public), log)
        self.assertEqual(len(pool.get("/v1/jobs")["jobs"]), 1)

    def test_it_rides_out_a_restart(self) -> None:
        pool = self.start_pool(*TOKENS)
        process, log = self.submit(pool.url)
        until(lambda: pool.get("/v1/jobs")["jobs"])
        pool.restart()
        self.start_worker(pool).prove()
        self.assert_proved(process, log)
        self.assertEqual(len(pool.get("/v1/jobs")["jobs"]), 1)

    def test_a_lost_acknowledgement_makes_no_second_job(self) -> None:
        pool = self.start_pool(*TOKENS)
        pool.register()
        posts = []

        def relay(path: str) -> tuple[int, bytes]:
            if not path.startswith("/v1/jobs?"):
                return 200, pool.call("GET", path).body
            posts.append(pool.call("POST", path, CUBIC.witness, {"Idempotency-Key": site.keys[-1]}))
            return (502, b"the upstream hung up") if len(posts) == 1 else (200, posts[-1].body)

        site = self.start_site(relay)
        process, log = self.submit(site.url)
        self.start_worker(pool).prove()
        self.assert_proved(process, log)
        self.assertEqual([post.status for post in posts], [201, 200])

    def test_failures_name_their_cause_and_write_nothing(self) -> None:
        pool = self.start_pool(*TOKENS)
        self.assert_fails(self.submit(pool.url, "--token", "wrong"), 2, "the token is unknown to the pool")
        self.assert_fails(self.submit(pool.url, witness=SILENT.folder / "witness.wtns"), 1, "wrong length")
        self.assert_fails(self.submit(f"stratum+tcp://{pool.host}"), 2, "http://HOST:PORT")
        self.assert_fails(self.submit(pool.url, "--tls-fingerprint", "ab" * 32), 2, "write https://")
        secure = pool.url.replace("http", "https")
        self.assert_fails(self.submit(secure, "--patience", "0.01"), 1, "write http://")

        interrupted = self.submit(pool.url)
        until(lambda: "submitted job" in interrupted[1].read_text())
        interrupted[0].send_signal(signal.SIGINT)
        self.assert_fails(interrupted, 1, "is cancelled")
        self.assertEqual([job["state"] for job in pool.get("/v1/jobs")["jobs"]], ["cancelled"])

        unsatisfied, worker = self.submit(pool.url), self.start_worker(pool)
        worker.ask("jobs.fail", {"lease": worker.lease()["lease"], "fault": "witness", "reason": "x is 0"})
        self.assert_fails(unsatisfied, 1, "x is 0")

    def test_an_untrusted_certificate_is_sent_nothing(self) -> None:
        certificate, key = make_certificate(self.folder)
        pool = self.start_pool(*TOKENS, "--tls-cert", certificate, "--tls-key", key)
        pool.trusted = certificate
        self.assert_fails(self.submit(pool.url), 2, "--tls-fingerprint")
        self.assert_fails(self.submit(pool.url, "--tls-fingerprint", "ab" * 32), 2, "ab" * 32)
        self.assert_fails(self.submit(pool.url.replace("https", "http"), "--patience=0.01"), 1, "https://")
        self.assertEqual(pool.get("/v1/circuits")["circuits"], [])

    def test_a_false_proof_is_refused(self) -> None:
        job = {"circuits": [{"name": "c"}], "id": "1", "state": "done", "public": CUBIC.public}
        for proof, words in ((SILENT.proof, "proof is false"), ({"pi_a": 1}, "malformed")):
            site = self.start_site(lambda _, proof=proof: (200, json.dumps({**job, "proof": proof}).encode()))
            self.assert_fails(self.submit(site.url), 1, words)
        self.assert_fails(self.submit(self.start_site(lambda _: (200, b"<html>")).url), 1, "a zkrig pool")


if __name__ == "__main__":
    unittest.main()
