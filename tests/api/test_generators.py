"""Circuits with a witness generator: the API, scripted and real rigs, and zkrig submit."""

import hashlib
import json
import struct
import unittest

from harness import (
    CUBIC,
    GRAPH,
    JSON,
    PATIENCE,
    PROGRAM,
    SILENT,
    TOKENS,
    WASM,
    WORKER_TOKEN,
    Case,
    until,
    zkrig,
)

KEY, INPUT = CUBIC.folder / "circuit.zkey", CUBIC.folder / "input.json"
MODULE = WASM.read_bytes()
HASH = hashlib.sha256(MODULE).hexdigest()
GOOD, BAD, OTHER = {"slope": "2", "x": "3"}, {"slope": "2", "x": "0"}, {"slope": "5", "x": "3"}


def graph_with_buses(count):
    """GRAPH, with one more input: an array of buses that have one field."""

    def pack(*items):
        """Integers are 32-bit, names follow their lengths, and a bool is one byte."""
        forms = {int: lambda it: struct.pack("<I", it), bool: lambda it: bytes([it])}
        forms[str] = lambda it: struct.pack("<I", len(it)) + it.encode()
        return b"".join(forms[type(item)](item) for item in items)

    graph = GRAPH.read_bytes()
    start = int.from_bytes(graph[-8:], "little")
    inputs = pack(3, "slope", 3, 0, False, "x", 4, 0, False, "b", 5, 1, count, True, "B")
    inputs += pack(1, "B", 1, "f", False, 0, 1, 0)
    metadata = graph[start + 1 : graph.index(pack(2, "slope")) - 1] + bytes([len(inputs)]) + inputs
    return graph[:start] + bytes([len(metadata) % 128 + 128, len(metadata) // 128]) + metadata + graph[-8:]


class GeneratorCase(Case):
    def start_with_generator(self, *flags, generator=MODULE):
        pool = self.start_pool(*flags)
        pool.register()
        self.assertEqual(pool.put_generator(generator).status, 201)
        return pool


class Api(GeneratorCase):
    def test_a_generator_is_uploaded_once_and_served_to_rigs(self):
        pool = self.start_with_generator(*TOKENS)
        described = {"format": "wasm", "sha256": HASH, "bytes": len(MODULE)}
        self.assertIsNone(pool.register(name="twin").json["generator"])
        self.assertEqual(
            [it["name"] for it in pool.get(f"/v1/circuits?generator={HASH}")["circuits"]], ["cubic"]
        )
        for status in (201, 200):
            reply = pool.put_generator(MODULE, "twin", sends=False)
            self.assertEqual((reply.status, reply.json["generator"]), (status, described))

        pool.restart()
        path = f"/v1/generators/{HASH}"
        self.assertEqual(pool.call("DELETE", "/v1/circuits/cubic/generator").status, 204)
        self.assertEqual(pool.call("GET", path, token=WORKER_TOKEN).body, MODULE)
        self.assertEqual(pool.call("GET", path, None, {"Range": "bytes=9-"}, WORKER_TOKEN).body, MODULE[9:])
        pool.call("DELETE", "/v1/circuits/twin")
        self.assert_refused(pool.call("GET", path, token=WORKER_TOKEN), 404, "unknown_generator")
        self.assert_refused(
            pool.call("DELETE", "/v1/circuits/cubic/generator"), 404, "not_found", "no generator"
        )
        self.assertEqual([file.suffix for file in pool.files()], [".zkey"])

    def test_wrong_generators_are_refused(self):
        pool = self.start_pool()
        pool.register()
        pool.register(SILENT)
        path = "/v1/circuits/cubic/generator"
        for reply, *refusal in (
            (pool.put_generator(MODULE, "silent"), 422, "bad_generator", "makes witnesses of 7"),
            (pool.put_generator(MODULE[:-900]), 422, "bad_generator", "the generator: "),
            (pool.put_generator(graph_with_buses(40000)), 422, "bad_generator", "a pool's limit is 1 MiB"),
            (pool.put_generator(CUBIC.key), 422, "bad_generator", "found a proving key"),
            (pool.put_generator(MODULE, sends=False), 404, "unknown_generator", "upload it"),
            (pool.put_generator(MODULE, "absent"), 404, "not_found", "no circuit"),
            (pool.call("PUT", f"{path}?sha256={CUBIC.sha256}", MODULE), 422, "wrong_hash", HASH),
            (pool.call("PUT", path, MODULE), 400, "bad_request", "sha256"),
        ):
            self.assert_refused(reply, *refusal)
        with pool.begin(f"PUT {path}?sha256={HASH}", f"Content-Length: {2**30 + 1}") as connection:
            self.assertIn(b" 413 ", connection.recv(100))
        self.assertEqual([file.suffix for file in pool.files()], [".zkey"] * 2)

    def test_no_generator_changes_under_a_job(self):
        pool = self.start_with_generator()
        self.assert_refused(pool.put_generator(GRAPH.read_bytes()), 409, "conflict", "another generator")
        job = pool.submit_input(GOOD)
        self.assert_refused(
            pool.call("DELETE", "/v1/circuits/cubic/generator"), 409, "conflict", "unfinished"
        )
        pool.call("POST", f"/v1/jobs/{job}/cancel")
        self.assertEqual(pool.call("DELETE", "/v1/circuits/cubic/generator").status, 204)
        pool.submit_input({"for": "a witness program"})
        self.assert_refused(pool.put_generator(MODULE), 409, "conflict", "unfinished")

    def test_an_input_is_checked_when_it_is_submitted(self):
        pool = self.start_with_generator()
        for given, query, words in (
            ({"slope": 271828}, "", "missing"),
            ({**GOOD, "y": 271828}, "", '"y"'),
            ({**GOOD, "x": [271828, 2]}, "", '"x"'),
            (OTHER, "&public=" + ",".join(CUBIC.public), "public signal 2"),
        ):
            reply = pool.call("POST", f"/v1/jobs?circuit=cubic{query}", json.dumps(given).encode(), JSON)
            self.assert_refused(reply, 422, "bad_witness", words)
            self.assertNotIn(b"271828", reply.body)
        self.assertEqual(pool.get("/v1/jobs")["jobs"], [])

    def test_a_rig_cannot_choose_the_public_inputs(self):
        """The generator may be at fault, so the job fails and no rig is struck."""
        pool = self.start_with_generator("--retry-seconds", "900")
        for count, offer in enumerate(({"generators": ["wasm"]}, {"programs": ["cubic"]})):
            job = pool.submit_input(OTHER)
            cheat = self.start_worker(pool, f"cheat{count}", **offer)
            lease = cheat.lease()
            self.assertEqual(lease.get("generator"), HASH if "generators" in offer else None)
            self.assertIsNone(cheat.prove(lease))  # a true proof, of GOOD
            cheat.close()
            state = pool.get(f"/v1/jobs/{job}")
            self.assertNotEqual(state["state"], "done")
            self.assertIn("public signal 2 is not the one in the job's input", state["reason"])
            pool.call("POST", f"/v1/jobs/{job}/cancel")
        self.assertFalse(any(it["bad_proofs"] for it in pool.get("/v1/accounts")["accounts"]))
        self.assertNotIn("strike", pool.log)
        pool.submit_input(GOOD)
        self.assertTrue(self.start_worker(pool, "honest", generators=["wasm"]).prove())

    def test_inputs_go_in_batches_to_rigs_that_run_the_format(self):
        pool = self.start_with_generator()
        jobs = [pool.submit_input(GOOD) for _ in range(9)]
        self.start_worker(pool, "other", generators=["graph"])
        pool.await_job(jobs[0], lambda job: "can run a wasm generator" in (job["waiting"] or ""))
        batches = {"count": 1, "jobs": 8, "bytes": 1 << 20}
        worker = self.start_worker(pool, generators=["wasm"], keys=[CUBIC.sha256], batches=batches)
        self.assertTrue(worker.prove())
        leases = [worker.lease() for _ in range(8)]
        self.assertEqual({lease["generator_bytes"] for lease in leases}, {len(MODULE)})


class RealRig(GeneratorCase):
    def test_good_and_bad_inputs(self):
        pool = self.start_with_generator()
        self.start_rig(pool)
        refused = pool.await_end(pool.submit_input(BAD))
        self.assertEqual((refused["failure"], refused["attempts"]), ("bad_witness", 1))
        self.assertRegex(refused["reason"], r"Cubic.*line:? \d+")
        jobs = [pool.submit_input({"slope": slope, "x": 3}) for slope in range(8)]
        for slope, job in enumerate(jobs):
            self.assertEqual(pool.await_end(job)["public"][::2], [str(32 + 3 * slope), str(slope)])

    def test_a_generator_that_loops_ends_its_job_and_no_other(self):
        # In place of reporting a failed assertion: loop, br 0, end.
        looping = MODULE.replace(bytes.fromhex("10 01 41 04 0f"), bytes.fromhex("03 40 0c 00 0b"))
        pool = self.start_with_generator("--retry-seconds", "0.01", generator=looping)
        self.start_rig(pool, "rig", "--witness-seconds", "0.5")
        stuck, *others = pool.submit_input(BAD), pool.submit(), pool.submit_input(GOOD)
        failed = pool.await_end(stuck)
        self.assertEqual(failed["failure"], "attempts")
        self.assertRegex(failed["reason"], r"generator failed on 1 rig, and no other can try: .*0\.5 s")
        self.assertEqual([pool.await_end(job)["state"] for job in others], ["done"] * 2)


class Submit(Case):
    def setUp(self):
        super().setUp()
        self.outputs = (self.folder / "proof.json", self.folder / "public.json")

    def submit(self, url, *flags, given=INPUT, stdin=b""):
        status, _, log = zkrig("submit", "--pool", url, *flags, KEY, given, *self.outputs, stdin=stdin)
        return status, log

    def assert_proved(self, status, log):
        self.assertEqual(status, 0, log)
        self.assertEqual(json.loads(self.outputs[1].read_text()), CUBIC.public)
        self.assertEqual(zkrig("verify", KEY, *reversed(self.outputs))[0], 0)
        self.outputs[1].unlink()

    def test_each_file_is_sent_once_and_no_other_circuit_changes(self):
        pool = self.start_pool()
        pool.register()
        self.start_rig(pool)
        saved_on_windows = '{\r\n"slope": 2.0,\r\n"x": "0x3"\r\n}'.encode("utf-16")
        for flags, uploads, how in (
            (("--wasm", WASM), 1, {}),
            (("--graph", GRAPH), 1, {}),
            (("--wasm", WASM), 0, {"given": "-", "stdin": saved_on_windows}),
            (("--wasm", WASM, "--circuit", "named"), 0, {}),
        ):
            status, log = self.submit(pool.url, *flags, **how)
            self.assert_proved(status, log)
            self.assertEqual(log.count("uploading"), uploads)
        formats = [(it["generator"] or {}).get("format") for it in pool.get("/v1/circuits")["circuits"]]
        self.assertCountEqual(formats, [None, "wasm", "graph", "wasm"])

        status, log = self.submit(pool.url, "--graph", GRAPH, "--circuit", "named")
        self.assertEqual((status, "has another generator" in log), (1, True), log)
        status, log = self.submit(pool.url, "--graph", GRAPH, given="-", stdin=json.dumps(BAD).encode())
        self.assertEqual((status, "bad_witness" in log), (1, True), log)

    def test_a_damaged_generator_is_sent_again(self):
        pool = self.start_pool("--retry-seconds", "0.01")
        process, log = self.start_process(
            PROGRAM, "submit", "--pool", pool.url, "--wasm", WASM, KEY, INPUT, *self.outputs
        )
        until(lambda: "submitted job" in log.read_text())
        (pool.data / f"generators/{HASH}.generator").write_bytes(MODULE[::-1])
        self.start_rig(pool)
        self.assert_proved(process.wait(PATIENCE), log.read_text())
        self.assertIn("copy of the generator is lost or damaged", log.read_text())

        (pool.data / f"generators/{HASH}.generator").unlink()
        self.assertEqual(pool.get("/v1/circuits")["circuits"][0]["missing"], "generator")
        self.assert_proved(*self.submit(pool.url, "--wasm", WASM))
        self.assertIsNone(pool.get("/v1/circuits")["circuits"][0]["missing"])

    def test_mistakes_are_refused_before_anything_is_sent(self):
        site = self.start_site(lambda _: (500, b""))
        for flags, stdin, expected, words in (
            ((), CUBIC.input, 1, "--wasm FILE or --graph FILE"),
            (("--wasm", WASM, "--graph", GRAPH), CUBIC.input, 2, "not both"),
            (("--wasm", GRAPH), CUBIC.input, 2, "give it with --graph"),
            (("--graph", WASM), CUBIC.input, 2, "give it with --wasm"),
            (("--wasm", KEY), CUBIC.input, 1, "found a proving key"),
            (("--wasm", WASM), b'{"x": 0.5}', 1, "standard input: line 1"),
            (("--graph", GRAPH), b'{"slope": 1}', 1, '"x"'),
        ):
            status, log = self.submit(site.url, *flags, given="-", stdin=stdin)
            self.assertEqual((status, words in log), (expected, True), log)
        _, log = self.submit(site.url, "--wasm", WASM, given=CUBIC.folder / "witness.wtns")
        self.assertIn("found a witness (.wtns)", log)
        self.assertEqual(site.keys, [])

    def test_a_pools_proof_of_another_input_is_refused(self):
        job = {"circuits": [{"name": "c"}], "id": "1", "state": "done", "proof": CUBIC.proof}
        for given, public, words in (
            (OTHER, CUBIC.public, "of another input"),
            (OTHER, [*CUBIC.public[:2], "5"], "proof is false"),
            (GOOD, CUBIC.public[:2], "malformed"),
        ):
            site = self.start_site(
                lambda _, public=public: (200, json.dumps({**job, "public": public}).encode())
            )
            status, log = self.submit(site.url, "--wasm", WASM, given="-", stdin=json.dumps(given).encode())
            self.assertEqual((status, words in log, self.outputs[0].exists()), (1, True, False), log)


if __name__ == "__main__":
    unittest.main()
