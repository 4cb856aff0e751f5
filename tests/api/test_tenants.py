"""Named clients and owners: their tokens, limits, turns and benches, and keys that come and go."""

import collections
import itertools
import json
import re
import sqlite3
import subprocess
import threading
import time
import unittest
import urllib.parse

from harness import (
    CLIENT_TOKEN,
    CUBIC,
    JSON,
    PROGRAM,
    ROOT,
    SILENT,
    TOKENS,
    WASM,
    WITNESS_PROGRAM,
    WORKER_TOKEN,
    Case,
    Circuit,
    Worker,
    environment,
    until,
)

RESIGNED = Circuit("cubic")  # another key for it: the last byte is of the ceremony's record
RESIGNED.key = CUBIC.key[:-1] + bytes([CUBIC.key[-1] ^ 1])


def identity(rig):
    return {"identity": {"rig": rig * 8, "slot": 0, "process": rig * 9}}


class TenantCase(Case):
    def client(self, pool, name, **terms):
        view = pool.acting_with(pool.add_token(name, "client", **terms))
        self.assertEqual(view.register().status, 201)
        return view

    def assert_cannot_log_in(self, pool, token):
        with pool.connect(pool.stratum_port) as connection:
            for method, params in (
                ("subscribe", ["test jobs/1", "AleoStratum/2.0.0", None]),
                ("authorize", ["rig", token]),
            ):
                request = {"jsonrpc": "2.0", "method": f"mining.{method}", "params": params, "id": 1}
                connection.sendall(json.dumps(request).encode() + b"\n")
            with connection.makefile("rb") as lines:
                self.assertIn(b"Wrong or missing worker token", lines.read())


class Tokens(TenantCase):
    def test_the_first_token_closes_an_open_pool_for_good(self):
        pool = self.start_pool()
        stranger = self.start_worker(pool)
        pool.token = pool.add_token("root", "admin")
        pool.register()
        pool.submit()
        self.assertNotIn(b"jobs.lease", stranger.lines.read())
        self.assertIn("the pool now asks for a token", pool.log)
        self.assertEqual(pool.call("DELETE", "/v1/tokens/root").status, 204)
        pool.restart()
        self.assert_refused(pool.call("GET", "/v1/jobs", token=None), 401, "no_token")
        self.assert_refused(pool.call("GET", "/v1/jobs"), 403, "wrong_token", "revoked")
        self.assert_cannot_log_in(pool, WORKER_TOKEN)

    def test_a_token_is_stored_hashed_and_works_at_once(self):
        pool = self.start_managed_pool()
        secrets = [pool.add_token(f"owner{i}", "worker") for i in range(3)]
        for secret in secrets:
            self.start_worker(pool, token=secret)
        self.assert_cannot_log_in(pool, pool.token)
        self.assert_refused(pool.call("POST", "/v1/tokens?name=owner0&role=admin"), 409, "conflict")
        self.assert_refused(pool.call("POST", "/v1/tokens?name=client-token&role=admin"), 409, "conflict")
        self.assert_refused(pool.call("POST", "/v1/tokens?name=a/b&role=admin"), 400, "bad_request", "a/b")
        self.assert_refused(
            pool.call("POST", "/v1/tokens?name=m&role=monitor&max_jobs=1"), 400, "bad_request"
        )
        self.assert_refused(
            pool.call("POST", "/v1/tokens?name=c&role=client&owners=a,,b"), 400, "bad_request"
        )
        listed = pool.call("GET", "/v1/tokens")
        self.assertEqual(
            [each["name"] for each in listed.json["tokens"]], ["owner0", "owner1", "owner2", "root"]
        )
        stored = b"".join(path.read_bytes() for path in pool.data.glob("pool.sqlite*"))
        for secret in (*secrets, pool.token):
            self.assertNotIn(secret[3:].encode(), stored + pool.log.encode() + listed.body)

    def test_the_built_in_tokens_can_be_revoked(self):
        pool = self.start_managed_pool()
        pool.command += TOKENS
        pool.restart()
        old = pool.acting_with(CLIENT_TOKEN)
        old.register()
        job = old.submit()
        heir = pool.acting_with(pool.add_token("heir", "client", principal="default"))
        for name in ("client-token", "worker-token"):
            self.assertEqual(pool.call("DELETE", f"/v1/tokens/{name}").status, 204)
        pool.restart()
        self.assertIn("client-token has been revoked", pool.log)
        self.assert_refused(old.call("GET", f"/v1/jobs/{job}"), 403, "wrong_token")
        self.assert_cannot_log_in(pool, WORKER_TOKEN)
        self.assertEqual(heir.get(f"/v1/jobs/{job}")["state"], "queued")

    def test_a_revoked_rig_finishes_its_jobs_and_gets_no_more(self):
        pool = self.start_managed_pool()
        acme = self.client(pool, "acme")
        worker = self.start_worker(pool, token=pool.add_token("ann", "worker"))
        held = acme.submit()
        lease = worker.lease()
        pool.call("DELETE", "/v1/tokens/ann")
        later = acme.submit()
        self.assertTrue(worker.prove(lease))
        self.assertNotIn(b"jobs.lease", worker.lines.read())
        self.assertEqual([acme.get(f"/v1/jobs/{job}")["state"] for job in (held, later)], ["done", "queued"])

    def test_tokens_are_replaced_under_load(self):
        pool = self.start_managed_pool()
        acme = self.client(pool, "acme")
        old, new = pool.add_token("ann", "worker"), pool.add_token("ann-2", "worker", principal="ann")
        fallback = ("-o", f"{pool.host}:{pool.stratum_port}", "-u", "rig", "-p", new)
        self.start_rig(pool, "rig", "-p", old, *fallback, "-R", "0.05", "-r", "1")
        replies, stop = [], threading.Event()

        def keep_submitting():
            while not stop.is_set():
                replies.append(acme.call("POST", "/v1/jobs?circuit=cubic&wait=60", CUBIC.witness))

        def await_more():
            enough = len(replies) + 50
            until(lambda: len(replies) > enough)

        threads = [threading.Thread(target=keep_submitting) for _ in range(4)]
        for thread in threads:
            thread.start()
        try:
            await_more()
            acme.token = pool.add_token("acme-2", "client", principal="acme")
            await_more()
            for name in ("acme", "ann"):
                self.assertEqual(pool.call("DELETE", f"/v1/tokens/{name}").status, 204)
            until(lambda: pool.log.count("logged in as rig of ann") == 2)
            await_more()
        finally:
            stop.set()
            for thread in threads:
                thread.join()
        outcomes = {
            (each.status, each.json["state"], each.json["attempts"], each.json["reason"]) for each in replies
        }
        self.assertEqual(outcomes, {(201, "done", 1, None)})
        self.assertEqual(pool.log.count(": leased to "), len(replies))
        (total,) = pool.get("/v1/totals")["totals"]
        self.assertEqual((total["name"], total["jobs"]), ("ann", len(replies)))


class Manual(Case):
    def test_its_examples_run(self):
        pool = self.start_pool()
        examples = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/tenants.md").read_text(), re.DOTALL)
        script = f'zkrig() {{ "{PROGRAM}" "$@"; }}\n' + "".join(examples)
        variables = environment(POOL=pool.url, DATA=str(pool.data))
        done = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", script],
            cwd=self.folder,
            env=variables,
            capture_output=True,
            text=True,
        )
        self.assertEqual(done.returncode, 0, done.stdout[-500:] + done.stderr)
        self.assertIn('"name":"acme","max_jobs":50000', done.stdout)
        self.assertIn("the bench of the owner ann is lifted", pool.log)


class Limits(TenantCase):
    def test_a_full_queue_refuses_only_new_jobs_of_its_client(self):
        pool = self.start_managed_pool()
        acme, other = self.client(pool, "acme", max_jobs=2), self.client(pool, "other")
        repeat = ("POST", "/v1/jobs?circuit=cubic", CUBIC.witness, {"Idempotency-Key": "1"})
        first = acme.call(*repeat).json["id"]
        acme.submit()
        self.assert_refused(acme.call(*repeat[:3]), 429, "over_quota", "limit of 2 jobs")
        self.assertEqual(acme.call(*repeat).json["id"], first)
        other.submit()
        self.assertEqual(acme.call("DELETE", f"/v1/jobs/{first}").status, 204)
        self.assert_refused(acme.call("GET", f"/v1/jobs/{first}"), 404, "not_found")
        acme.submit()
        usage = pool.call("PATCH", f"/v1/clients/acme?max_jobs=9&max_bytes={3 * len(CUBIC.witness) - 1}").json
        self.assertEqual((usage["jobs"], usage["job_bytes"]), (2, 2 * len(CUBIC.witness)))
        self.assert_refused(acme.call(*repeat[:3]), 429, "over_quota")
        self.assertEqual(len(pool.files()), 1 + 3)

    def test_keys_and_generators_count_too(self):
        pool = self.start_managed_pool()
        acme = self.client(pool, "acme", max_bytes=len(CUBIC.key) + 10)
        self.assert_refused(acme.register(SILENT), 429, "over_quota", "delete a circuit")
        chunked = acme.call("PUT", f"/v1/circuits/silent?sha256={SILENT.sha256}", [SILENT.key])
        self.assert_refused(chunked, 429, "over_quota")
        self.assert_refused(acme.put_generator(WASM.read_bytes()), 429, "over_quota")
        self.assertEqual((acme.register().status, acme.register(name="twin").status), (200, 201))
        self.assertEqual(acme.get("/v1/clients/acme")["circuit_bytes"], len(CUBIC.key))

    def test_a_job_over_the_whole_limit_is_not_worth_waiting_for(self):
        pool = self.start_managed_pool()
        acme = self.client(pool, "acme")
        pool.call("PATCH", "/v1/clients/acme?max_bytes=10")
        self.assert_refused(
            acme.call("POST", "/v1/jobs?circuit=cubic", CUBIC.witness), 413, "too_large", "10 B"
        )

    def test_a_client_has_a_thousand_circuits(self):
        pool = self.start_managed_pool()
        acme = self.client(pool, "acme")
        reference = json.dumps({"sha256": CUBIC.sha256}).encode()
        replies = [acme.call("PUT", f"/v1/circuits/{i}", reference, JSON) for i in range(1000)]
        self.assertEqual({reply.status for reply in replies[:-1]}, {201})
        self.assert_refused(replies[-1], 429, "over_quota", "1000 circuits")
        self.assertEqual(acme.register().status, 200)

    def test_long_polls_lock_nobody_else_out(self):
        pool = self.start_pool(wrapper=["prlimit", "--nofile=256"])
        pool.token = pool.add_token("root", "admin")
        hog, other = self.client(pool, "hog"), self.client(pool, "other")
        job = hog.submit()
        for _ in range(40):
            self.addCleanup(hog.begin(f"GET /v1/jobs/{job}?wait=600").close)
        until(lambda: b"hog has its limit" in hog.call("GET", "/v1/jobs").body)
        other.submit()
        self.assertEqual(pool.call("DELETE", "/v1/tokens/hog").status, 204)


class Turns(TenantCase):
    def test_a_job_passes_another_clients_hundred_thousand(self):
        pool = self.start_managed_pool()
        bulk, small = self.client(pool, "bulk"), pool.acting_with(pool.add_token("small", "client"))
        small.register(SILENT)
        bulk.submit("&priority=1000000")
        columns = "circuit, client, circuit_serial, work, key_hash, is_input, witness_hash, witness_bytes,"
        columns += "signals, priority, fingerprint, state, lane, submitted_at"
        database = sqlite3.connect(pool.data / "pool.sqlite", timeout=60)
        with database:
            database.execute(
                "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000)"
                f" INSERT INTO jobs (id, {columns}) SELECT printf('%032x', i), {columns} FROM jobs, n"
            )
        database.close()
        batches = {"count": 4, "jobs": 8, "bytes": 1 << 30}
        worker = self.start_worker(
            pool, token=pool.add_token("ann", "worker"), keys=[CUBIC.sha256], batches=batches
        )
        held = collections.deque(worker.lease() for _ in range(32))
        small.submit(circuit=SILENT)
        for proved in itertools.count(1):
            self.assertLessEqual(proved, 2 * batches["jobs"])
            self.assertTrue(worker.prove(held.popleft()))
            held.append(worker.lease())
            if held[-1]["circuit"] == "small/silent":
                break
        self.assertTrue(worker.prove(held.popleft()))
        self.assertEqual(worker.lease()["circuit"], "bulk/cubic")

    def test_a_tied_client_waits_for_its_owners(self):
        pool = self.start_managed_pool()
        acme, other = self.client(pool, "acme", owners="ann, bob"), self.client(pool, "other")
        stranger = self.start_worker(pool, token=pool.add_token("an", "worker"))
        job = acme.submit()
        acme.await_job(job, lambda record: "tied to: ann,bob" in (record["waiting"] or ""))
        other.submit()
        self.assertEqual(stranger.lease()["circuit"], "other/cubic")
        bob = pool.acting_with(pool.add_token("bob", "worker"))
        worker = self.start_worker(pool, token=bob.token)
        lease = worker.lease()
        for client in ("acme", "other"):
            pool.call("PATCH", f"/v1/clients/{client}?owners=ann")
        self.assertEqual(bob.call("GET", f"/v1/keys/{CUBIC.sha256}").body, CUBIC.key)
        self.assertTrue(worker.prove(lease))
        self.assert_refused(bob.call("GET", f"/v1/keys/{CUBIC.sha256}"), 404, "unknown_key")
        self.assertEqual(acme.get(f"/v1/jobs/{job}")["owner"], "bob")

    def test_a_witness_program_is_for_one_clients_circuit(self):
        pool = self.start_managed_pool()
        acme = self.client(pool, "acme")
        pool.register()
        self.start_rig(pool, "rig", "-p", pool.add_token("ann", "worker"), program=WITNESS_PROGRAM)
        job = acme.submit_input({"slope": 1, "x": 3})
        self.assertEqual(
            pool.call("POST", "/v1/jobs?circuit=cubic&wait=60", CUBIC.input, JSON).json["state"], "done"
        )
        acme.await_job(job, lambda record: "has a witness program" in (record["waiting"] or ""))


class Benches(TenantCase):
    def test_one_owners_rigs_cannot_fail_a_job_that_anothers_could_try(self):
        pool = self.start_managed_pool()
        acme, ann = self.client(pool, "acme"), pool.add_token("ann", "worker")
        busy = self.start_worker(pool, token=pool.add_token("bob", "worker"), **identity("a"))
        for _ in range(2):
            acme.submit()
        held = [busy.lease() for _ in range(2)]
        job = acme.submit()
        for name in "abc":  # the first of which is bob's rig's too
            liar = self.start_worker(pool, name, token=ann, **identity(name))
            lease = liar.lease()
            self.assertTrue(
                liar.ask("jobs.fail", {"lease": lease["lease"], "fault": "witness", "reason": "no"})
            )
        self.assertEqual(acme.get(f"/v1/jobs/{job}")["state"], "queued")
        self.assertTrue(all(map(busy.prove, held)) and busy.prove())
        self.assertEqual([bench["owner"] for bench in pool.get("/v1/benches")["benches"]], ["ann"])

    def test_a_monitor_is_not_shown_a_programs_words(self):
        pool = self.start_managed_pool()
        acme, monitor = self.client(pool, "acme"), pool.acting_with(pool.add_token("eye", "monitor"))
        worker = self.start_worker(pool, token=pool.add_token("ann", "worker"), programs=["acme/cubic"])
        acme.submit_input({"slope": 1, "x": 3})
        worker.prove()
        job = acme.submit_input({"slope": 1, "x": 424242})
        worker.ask("jobs.fail", {"lease": worker.lease()["lease"], "fault": "program", "reason": "x=424242"})
        worker.ask("jobs.fail", {"lease": worker.lease()["lease"], "fault": "program", "reason": "x=424242"})
        waiting = until(lambda: monitor.get("/v1/status")["circuits"][0]["waiting"])
        self.assertIn("its witness program broke", waiting)
        self.assertNotIn("x=424242", waiting)
        self.assertIn("x=424242", acme.get(f"/v1/jobs/{job}")["reason"])

    def test_a_bench_follows_the_owner_until_it_is_lifted(self):
        pool = self.start_managed_pool("--retry-seconds", "0.001")
        acme, ann = self.client(pool, "acme"), pool.add_token("ann", "worker")
        job = acme.submit()
        for name in "abc":
            liar = Worker(pool, name, token=ann, **identity(name))
            lease = liar.lease()
            liar.ask("jobs.offer", {"memory": 1, "devices": [], "keys": [], "programs": []})
            self.assertFalse(liar.prove(lease, SILENT))
            liar.close()
        renamed = self.start_worker(pool, "d", token=ann, takes_notices=True, **identity("d"))
        self.assertGreater(renamed.await_notice("jobs.bench")["duration_ms"], 500_000)
        acme.await_job(job, lambda record: "benched" in (record["waiting"] or ""))
        (bench,) = pool.acting_with(ann).get("/v1/benches")["benches"]
        self.assertEqual((bench["owner"], bench["rig"]), ("ann", None))
        self.assertEqual(pool.call("DELETE", f"/v1/benches/{bench['id']}").status, 204)
        self.assertTrue(renamed.prove())
        self.assert_refused(pool.call("DELETE", f"/v1/benches/{bench['id']}"), 404, "not_found")

    def test_a_rig_that_is_turned_away_loses_its_jobs(self):
        pool = self.start_managed_pool()
        acme, ann = self.client(pool, "acme"), pool.add_token("ann", "worker")
        unwanted = self.start_worker(pool, "a b", token=ann, **identity("a"))
        job = acme.submit()
        lease = unwanted.lease()
        rig = urllib.parse.quote(pool.get("/v1/workers")["workers"][0]["rig"])
        self.assert_refused(pool.call("POST", f"/v1/benches?owner=default&rig={rig}"), 404, "not_found")
        self.assert_refused(pool.call("POST", "/v1/benches?owner=anne"), 404, "not_found")
        self.assertIsNone(pool.call("POST", f"/v1/benches?owner=ann&rig={rig}").json["until"])
        self.assertIn("turned away", unwanted.await_notice("jobs.bench")["reason"])
        self.assertFalse(unwanted.prove(lease))
        self.assertTrue(self.start_worker(pool, "b", token=ann, **identity("b")).prove())
        record = acme.get(f"/v1/jobs/{job}")
        self.assertEqual((record["worker"], record["attempts"]), ("b", 1))


class Keys(TenantCase):
    def replace(self, pool, circuit):
        return pool.call("PUT", f"/v1/circuits/cubic?replace=true&sha256={circuit.sha256}", circuit.key)

    def cached(self, name, digest):
        return [
            path for path in (self.folder / f"{name}-keys").rglob(f"*{digest}*") if path.suffix != ".lock"
        ]

    def test_each_job_keeps_the_key_that_it_was_sent_for(self):
        pool = self.start_managed_pool("--lease-seconds", "1")
        acme = self.client(pool, "acme")
        sent = {acme.submit(): CUBIC}
        self.assert_refused(acme.register(SILENT, "cubic"), 409, "conflict", "replace=true")
        with acme.begin("POST /v1/jobs?circuit=cubic", f"Content-Length: {len(CUBIC.witness)}") as late:
            until(lambda: len(pool.files()) == 3)
            self.assertEqual(self.replace(acme, SILENT).status, 200)
            late.sendall(CUBIC.witness)
            self.assertIn(b" 201 ", late.recv(1 << 16))
        sent[acme.submit(circuit=SILENT, name="cubic")] = SILENT
        self.assertEqual([each["sha256"] for each in acme.get("/v1/circuits")["circuits"]], [SILENT.sha256])
        self.assert_refused(acme.call("DELETE", "/v1/circuits/cubic"), 409, "conflict")

        self.start_rig(pool, "rig", "-p", pool.add_token("ann", "worker"))
        for job, circuit in sent.items():
            record = acme.await_end(job)
            self.assertEqual((record["key_sha256"], record["public"]), (circuit.sha256, circuit.public))
        until(lambda: [path.stem for path in pool.files()] == [SILENT.sha256])
        until(lambda: not self.cached("rig", CUBIC.sha256))
        self.assertTrue(self.cached("rig", SILENT.sha256))
        self.assertEqual(len(acme.get("/v1/jobs?circuit=cubic&state=done")["jobs"]), 3)

    def test_a_request_can_be_repeated_across_a_new_key(self):
        pool = self.start_managed_pool()
        acme = self.client(pool, "acme")
        time.sleep(0.002)
        request = ("POST", "/v1/jobs?circuit=cubic", CUBIC.witness, {"Idempotency-Key": "1"})
        job = acme.call(*request).json["id"]
        self.replace(acme, RESIGNED)
        self.assertEqual(acme.call(*request).json["id"], job)
        acme.call("POST", f"/v1/jobs/{job}/cancel")
        self.assertEqual((acme.call("DELETE", "/v1/circuits/cubic").status, pool.files()), (204, []))
        acme.register(RESIGNED)
        self.assert_refused(acme.call(*request), 409, "conflict")

    def test_a_new_key_has_a_generator_that_fits(self):
        pool = self.start_managed_pool()
        acme = self.client(pool, "acme")
        generator = acme.put_generator(WASM.read_bytes()).json["generator"]
        self.assertEqual(self.replace(acme, RESIGNED).json["generator"], generator)
        self.assert_refused(self.replace(acme, SILENT), 409, "conflict", "does not fit")
        acme.register(SILENT, "live")
        acme.register(RESIGNED, "newer")
        reference = f'{{"sha256": "{RESIGNED.sha256}"}}'.encode()
        replaced = acme.call("PUT", "/v1/circuits/live?replace=true", reference, JSON).json
        self.assertEqual((replaced["sha256"], replaced["generator"]), (RESIGNED.sha256, generator))

    def test_a_deleted_circuit_leaves_rigs_that_are_there_and_that_come_back(self):
        pool = self.start_managed_pool()
        acme, other, ann = (
            self.client(pool, "acme"),
            self.client(pool, "other"),
            pool.add_token("ann", "worker"),
        )
        generator = acme.put_generator(WASM.read_bytes()).json["generator"]["sha256"]

        def prove_on(name):
            rig, _ = self.start_rig(pool, name, "-p", ann)
            self.assertEqual(
                acme.call("POST", "/v1/jobs?circuit=cubic&wait=60", CUBIC.input, JSON).json["worker"], name
            )
            return rig

        away = prove_on("away")
        away.terminate()
        away.wait()
        prove_on("there")
        self.assertEqual(acme.call("DELETE", "/v1/circuits/cubic").status, 204)
        until(lambda: not self.cached("there", generator))
        time.sleep(0.2)
        self.assertTrue(self.cached("there", CUBIC.sha256), "another client still has the key")
        self.assertEqual(other.call("DELETE", "/v1/circuits/cubic").status, 204)
        until(lambda: not self.cached("there", CUBIC.sha256))
        self.assertTrue(self.cached("away", CUBIC.sha256) and self.cached("away", generator))
        self.start_rig(pool, "away", "-p", ann)
        until(lambda: not self.cached("away", CUBIC.sha256) + self.cached("away", generator))


if __name__ == "__main__":
    unittest.main()
