"""The released zkrig beside this one. scripts/check-upgrade builds it, and runs this."""

import csv
import json
import os
import unittest

import test_halo2 as halo2
from harness import (
    CUBIC,
    FAILING_PROGRAM,
    JSON,
    PATIENCE,
    PROGRAM,
    SILENT,
    WASM,
    WITNESS_PROGRAM,
    Case,
    until,
    zkrig,
)
from support.postgres import Postgres

RELEASE = os.environ["ZKRIG_TEST_RELEASE"]
INPUT = json.loads(CUBIC.input)
LARGE = {"slope": 2**60 + 1, "x": 3}  # which that release stores as it is, for a program to round
REPEAT = ("POST", "/v1/jobs?circuit=cubic&priority=3", CUBIC.witness, {"Idempotency-Key": "order-17"})


def is_part_of(old, new):
    """A reply may have gained members."""
    if isinstance(old, dict):
        return all(name in new and is_part_of(value, new[name]) for name, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_part_of, old, new))
    return old == new


class Upgrade(Case):
    def fill(self, pool):
        """Leaves jobs in every state, and gives those that are unfinished."""
        site = self.start_site(lambda _: (200, SILENT.key))
        reference = json.dumps({"sha256": SILENT.sha256, "url": site.url + "/key?signature=x"}).encode()
        pool.register()
        self.assertEqual(pool.call("PUT", "/v1/circuits/silent", reference, JSON).status, 201)
        rig, _ = self.start_rig(pool, zkrig=RELEASE, program=WITNESS_PROGRAM)
        for job in (pool.submit(), pool.submit_input(INPUT), pool.submit_input({"slope": 1, "x": 0})):
            pool.await_end(job)
        rig.terminate()
        rig.wait()
        pool.call("POST", f"/v1/jobs/{pool.submit()}/cancel")

        worker = self.start_worker(pool, "mock", programs=["cubic"])
        running = pool.submit()
        worker.lease()
        retried = pool.submit("&priority=1")
        worker.ask("jobs.fail", {"lease": worker.lease()["lease"], "fault": "worker", "reason": "a hiccup"})
        worker.ask("jobs.offer", {"memory": 1, "devices": [], "keys": [], "programs": []})
        until(lambda: not pool.get("/v1/workers")["workers"])
        queued = [pool.call(*REPEAT).json["id"], pool.submit(circuit=SILENT), pool.submit_input(LARGE)]
        return [running, retried, *queued]

    def snapshot(self, pool):
        jobs = [f"/v1/jobs/{job['id']}" for job in pool.get("/v1/jobs")["jobs"]]
        paths = [
            "/v1/circuits",
            "/v1/circuits/cubic",
            "/v1/circuits/silent",
            "/v1/accounts",
            "/v1/jobs",
            *jobs,
        ]
        return {
            **{path: pool.get(path) for path in paths},
            "figures": pool.get("/v1/status")["circuits"],
            "ledger": list(csv.DictReader(pool.call("GET", "/v1/ledger.csv").body.decode().splitlines())),
            "files": {path.name: path.read_bytes() for path in pool.files()},
        }

    def assert_opens_whole(self, *flags):
        pool = self.start_pool(*flags, "--retry-seconds", "900", "--lease-seconds", "8", program=RELEASE)
        unfinished = self.fill(pool)
        before = self.snapshot(pool)
        states = {job["state"] for job in before["/v1/jobs"]["jobs"]}
        self.assertEqual(states, {"queued", "running", "done", "failed", "cancelled"})

        pool.command[0] = PROGRAM
        pool.restart()
        after = self.snapshot(pool)
        for name, old in before.items():
            self.assertTrue(is_part_of(old, after[name]), (name, old, after[name]))
        self.assertEqual(pool.call(*REPEAT).json["id"], unfinished[2])
        self.assertEqual(pool.get("/v1/clients/default")["jobs"], len(unfinished))
        (old_total,) = pool.get(f"/v1/totals?from={before['ledger'][1]['time']}")["totals"]
        self.assertEqual((old_total["name"], old_total["jobs"], old_total["work"]), ("default", 1, 0))
        _, log = self.start_rig(pool, program=WITNESS_PROGRAM)
        for job in unfinished:
            self.assertEqual(pool.await_end(job)["state"], "done")
        self.assertEqual(pool.await_end(unfinished[-1])["public"][2], str(LARGE["slope"]))
        self.assertEqual(pool.get("/v1/accounts")["accounts"][0]["jobs"], 2 + len(unfinished))
        self.assertEqual(pool.get("/v1/clients/default")["jobs"], 0)
        work = [pool.get(f"/v1/jobs/{job}")["work"] for job in unfinished]
        (total,) = pool.get("/v1/totals?by=client")["totals"]
        self.assertEqual((total["jobs"], total["work"], all(work)), (2 + len(unfinished), sum(work), True))
        self.assertNotIn(f"downloading the key {CUBIC.sha256[:12]}", log.read_text())
        self.assertNotIn("set aside", pool.log)

        self.assertEqual(pool.register(name="twin").json["work"], work[0])
        for circuit in ("cubic", "twin"):  # for the rig's own program, and for the generator
            self.assertEqual(pool.put_generator(WASM.read_bytes(), circuit).status, 201)
            job = pool.call("POST", f"/v1/jobs?circuit={circuit}&wait=60", CUBIC.input, JSON).json
            self.assertEqual(job.get("public"), CUBIC.public, job)

    def test_a_released_rig_is_leased_no_halo2_job(self):
        pool = self.start_pool()
        pool.register()
        halo2.register(pool, halo2.KEY)
        job = halo2.post(pool, halo2.WITNESS).json["id"]
        self.start_rig(pool, zkrig=RELEASE)
        self.assertEqual(pool.await_end(pool.submit())["state"], "done")
        record = pool.await_job(job, lambda it: "makes halo2 proofs" in (it["waiting"] or ""))
        self.assertIsNone(record["reason"])

    def test_a_data_folder_opens_whole(self):
        self.assert_opens_whole()

    def test_a_postgresql_database_opens_whole(self):
        server = Postgres()
        self.addCleanup(server.remove)
        self.assert_opens_whole("--store", server.url)

    def assert_work_together(self, pool, other):
        pool.register()
        _, log = self.start_rig(pool, "rig", "-R", "0.05", program=WITNESS_PROGRAM, zkrig=other)
        files = (CUBIC.folder / "circuit.zkey", CUBIC.folder / "witness.wtns", "proof.json", "public.json")
        submit, said = self.start_process(other, "submit", "--pool", pool.url, *files)
        self.assertEqual(submit.wait(PATIENCE), 0, said.read_text())
        self.assertEqual(pool.await_end(pool.submit_input(INPUT))["public"], CUBIC.public)
        self.assertEqual(pool.await_end(pool.submit_input({"slope": 1, "x": 0}))["failure"], "bad_witness")

        started, gate = self.folder / "started", self.folder / "gate"
        job = pool.submit_input({**INPUT, "started": str(started), "gate": str(gate)})
        until(started.exists)
        pool.restart()
        gate.touch()
        self.assertEqual(pool.await_end(job)["public"], CUBIC.public)
        self.assertNotRegex(log.read_text(), "unknown method|out of order")

    def test_its_rig_and_client_work_for_this_pool(self):
        self.assert_work_together(self.start_pool("--lease-seconds", "3"), RELEASE)

    def test_its_rig_and_client_work_with_named_tokens(self):
        pool = self.start_managed_pool()
        client = pool.add_token("a" * 63, "client")
        _, log = self.start_rig(pool, "rig", "-p", pool.add_token("ann", "worker"), zkrig=RELEASE)
        files = (CUBIC.folder / "circuit.zkey", CUBIC.folder / "witness.wtns", "proof.json", "public.json")
        flags = ("--pool", pool.url, "--token", client, "--circuit", "c" * 64)
        submit, said = self.start_process(RELEASE, "submit", *flags, *files)
        self.assertEqual(submit.wait(PATIENCE), 0, said.read_text())
        self.assertEqual(pool.get("/v1/totals")["totals"][0]["name"], "ann")

        self.assertEqual(pool.acting_with(client).call("DELETE", f"/v1/circuits/{'c' * 64}").status, 204)
        pool.call("POST", "/v1/benches?owner=ann")
        until(lambda: "turned away" in log.read_text())
        self.assertNotRegex(log.read_text(), "unknown method|out of order")

    def test_its_bench_still_holds(self):
        pool = self.start_pool("--retry-seconds", "0.001", program=RELEASE)
        pool.register()
        pool.submit()
        liar = self.start_worker(pool, "liar")
        for _ in range(3):
            self.assertFalse(liar.prove(circuit=SILENT))
        benched_until = until(lambda: pool.get("/v1/workers")["workers"][0]["benched_until"])
        pool.command[0] = PROGRAM
        pool.restart()
        (bench,) = pool.get("/v1/benches")["benches"]
        self.assertEqual((bench["rig"], bench["until"]), ("liar@127.0.0.1", benched_until))

    def test_this_rig_and_client_work_for_its_pool(self):
        self.assert_work_together(self.start_pool("--lease-seconds", "3", program=RELEASE), PROGRAM)

    def test_its_rig_gets_a_generators_inputs_only_for_its_own_program(self):
        pool = self.start_pool()
        for name in ("cubic", "twin"):
            pool.register(name=name)
            pool.put_generator(WASM.read_bytes(), name)
        job = pool.call("POST", "/v1/jobs?circuit=twin", CUBIC.input, JSON).json["id"]
        self.start_rig(pool, program=WITNESS_PROGRAM, zkrig=RELEASE)
        self.assertEqual(pool.await_end(pool.submit_input(INPUT))["public"], CUBIC.public)
        pool.await_job(job, lambda record: "can run a wasm generator" in (record["waiting"] or ""))

    def test_its_pool_is_sent_nothing_of_a_generators_job(self):
        pool = self.start_pool(program=RELEASE)
        files = (CUBIC.folder / "circuit.zkey", CUBIC.folder / "input.json", "-", self.folder / "public.json")
        status, _, log = zkrig("submit", "--pool", pool.url, "--wasm", WASM, *files)
        self.assertEqual((status, "takes no witness generators" in log, pool.files()), (1, True, []), log)

    def test_its_rigs_trouble_fails_no_job(self):
        pool = self.start_pool("--max-attempts", "1")
        pool.register()
        self.start_rig(pool, "broken", program=FAILING_PROGRAM, zkrig=RELEASE)
        job = pool.submit_input(INPUT)
        pool.await_job(job, lambda record: "either" in (record["reason"] or ""))
        self.start_rig(pool, "sound", program=WITNESS_PROGRAM, zkrig=RELEASE)
        self.assertEqual(pool.await_end(job)["state"], "done")


if __name__ == "__main__":
    unittest.main()
