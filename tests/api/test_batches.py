"""Small jobs in numbers, and the proof system that each is for."""

import json
import sqlite3
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import pairwise

from harness import CPU, CUBIC, PATIENCE, Case, until

OFFER = {"memory": 1 << 34, "devices": [CPU], "keys": [], "programs": [], "takes_attached": True}
BATCHING = {"keys": [CUBIC.sha256], "batches": {"count": 5, "jobs": 32, "bytes": 32 << 20}}


def query(pool, statement):
    with closing(sqlite3.connect(pool.data / "pool.sqlite", timeout=PATIENCE)) as database:
        return database.execute(statement).fetchall()


class Batches(Case):
    def test_a_witness_comes_with_its_lease_unless_it_is_damaged(self):
        pool = self.start_pool()
        pool.register()
        sound, damaged = pool.submit(), pool.submit()
        (pool.data / "witnesses" / damaged).write_bytes(CUBIC.witness[:-1] + b"?")
        worker = self.start_worker(pool, devices=[])
        worker.connection.sendall(
            json.dumps({"jsonrpc": "2.0", "method": "jobs.offer", "params": OFFER}).encode() + b"\n"
        )
        self.assertIs(json.loads(worker.lines.readline())["result"], True)
        lease = worker.lease()
        self.assertEqual((lease["job"], lease["system"], lease["attached"]), (sound, "groth16", True))
        self.assertEqual(worker.lines.read(lease["data_bytes"]), CUBIC.witness)
        lease = worker.lease()
        self.assertEqual((lease["job"], "attached" in lease), (damaged, False))

    def test_a_rig_takes_batches_from_many_clients(self):
        pool = self.start_pool()
        pool.register()
        self.start_rig(pool, "rig", "-t", "4")
        path = f"/v1/jobs?circuit=cubic&wait={PATIENCE}"
        with ThreadPoolExecutor(24) as clients:
            jobs = list(clients.map(lambda _: pool.call("POST", path, CUBIC.witness).json, range(48)))
        self.assertEqual([job["public"] for job in jobs], [CUBIC.public] * 48)
        self.assertEqual(len({job["proof"]["pi_a"][0] for job in jobs}), 48)
        self.assertEqual(pool.get("/v1/accounts")["accounts"][0]["jobs"], 48)

    def test_a_death_is_laid_on_every_job_in_hand(self):
        pool = self.start_pool()
        pool.register()
        jobs = [pool.submit() for _ in range(140)]
        identity = {"rig": "rig", "slot": 0}
        first = self.start_worker(pool, **BATCHING, identity={**identity, "process": "first"})
        for _ in jobs:
            first.lease()
        first.close()
        self.start_worker(pool, identity={**identity, "process": "second"})
        until(lambda: query(pool, "SELECT count(*) FROM jobs WHERE deaths = 1") == [(len(jobs),)])
        self.assertLess(pool.log.count("warning: job "), 20)

    def test_a_proof_that_the_store_refuses_holds_up_no_other(self):
        pool = self.start_pool()
        pool.register()
        jobs = [pool.submit() for _ in range(100)]
        query(
            pool,
            f"CREATE TRIGGER refusal BEFORE UPDATE OF proof ON jobs WHEN new.id = '{jobs[90]}'"
            " BEGIN SELECT RAISE(ABORT, 'refused'); END",
        )
        worker = self.start_worker(pool, **BATCHING)
        results = [{"lease": worker.lease()["lease"], "proof": CUBIC.proof} for _ in jobs]
        requests = [{"jsonrpc": "2.0", "method": "jobs.result", "params": it} for it in results]
        worker.connection.sendall("".join(json.dumps(it) + "\n" for it in requests).encode())
        answered_at = []
        for _ in jobs[1:]:
            self.assertIs(json.loads(worker.lines.readline())["result"], True)
            answered_at.append(time.monotonic())
        rests = sum(b - a > 0.2 for a, b in pairwise(answered_at))
        self.assertLess(rests, 15)
        self.assertEqual(query(pool, "SELECT id FROM jobs WHERE state != 'done'"), [(jobs[90],)])

    def test_a_witness_program_keeps_the_limit_on_descriptors_that_its_rig_began_with(self):
        pool = self.start_pool()
        pool.register()
        seen = self.folder / "seen"
        program = ["/bin/sh", "-c", f"ulimit -Sn >> {seen}; exit 1"]
        self.start_rig(pool, program=program, wrapper=["prlimit", "--nofile=100:1000"])
        pool.submit_input({"x": 3})
        self.assertEqual(until(lambda: seen.exists() and seen.read_text().split())[0], "100")

    def test_a_circuit_names_its_system(self):
        pool = self.start_pool()
        self.assertEqual(pool.register().json["system"], "groth16")
        path = f"/v1/circuits/named?sha256={CUBIC.sha256}&system="
        self.assert_refused(pool.call("PUT", path + "plonk", CUBIC.key), 400, "bad_request", "only groth16")
        self.assertEqual(pool.call("PUT", path + "groth16", CUBIC.key).json["system"], "groth16")


if __name__ == "__main__":
    unittest.main()
