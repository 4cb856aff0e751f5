"""snarkjs's keys on BLS12-381, through submit and a pool."""

import json
import unittest

from harness import CUBIC, JSON, WASM, Case, Circuit, zkrig

BLS = Circuit("bls12381")
SYSTEM = "groth16-bls12-381"
R = 0x73EDA753299D7D483339D80809A1D80553BDA402FFFE5BFEFFFFFFFF00000001


class Bls12381(Case):
    def test_a_job_goes_only_to_a_rig_that_has_the_curve(self) -> None:
        pool = self.start_pool()
        circuit = pool.register(BLS).json
        self.assertEqual((circuit["system"], circuit["verification_key"]), (SYSTEM, BLS.vkey))
        self.assertEqual(circuit["work"], 10 * 7 + 3 * 8)
        released = self.start_worker(pool, "released")
        job = pool.submit(circuit=BLS)
        waiting = pool.await_job(job, lambda record: f"makes {SYSTEM} proofs" in (record["waiting"] or ""))
        self.assertEqual((waiting["attempts"], waiting["reason"]), (0, None))
        pool.register()
        other = pool.submit()
        self.assertEqual(released.lease()["job"], other)

        new = self.start_worker(pool, "new", systems=[SYSTEM])
        lease = new.lease()
        self.assertEqual((lease["job"], lease["system"]), (job, SYSTEM))
        self.assertTrue(new.prove(lease, BLS))
        done = pool.await_end(job)
        self.assertEqual((done["proof"], done["public"]), (BLS.proof, BLS.public))

    def test_files_of_the_other_curve_are_named(self) -> None:
        pool = self.start_pool()
        stated = pool.call("PUT", f"/v1/circuits/c?sha256={BLS.sha256}&system=groth16", BLS.key)
        self.assert_refused(stated, 422, "bad_key", f"whose proof system is {SYSTEM}")
        pool.register(BLS)
        pool.register()
        for name, witness, found in (("bls12381", CUBIC, "BN254"), ("cubic", BLS, "BLS12-381")):
            reply = pool.call("POST", f"/v1/jobs?circuit={name}", witness.witness)
            self.assert_refused(reply, 422, "bad_witness", f"found one for {found}")
        reply = pool.put_generator(WASM.read_bytes(), BLS.name)
        self.assert_refused(reply, 422, "bad_generator", "--prime bls12381")

    def test_a_rig_proves_witnesses_and_inputs(self) -> None:
        pool = self.start_pool()
        self.start_rig(pool)
        key, given = BLS.folder / "circuit.zkey", self.folder / "input.json"
        given.write_text(json.dumps({"slope": 2 - R, "x": 3 - R}))  # which the pool must reduce by this r
        outputs = self.folder / "proof.json", self.folder / "public.json"
        for files in (
            (key, BLS.folder / "witness.wtns"),
            ("--wasm", BLS.folder / "circuit.wasm", key, given),
            ("--graph", BLS.folder / "circuit.graph", key, given),
        ):
            result = zkrig("submit", "--pool", pool.url, *files, *outputs)
            self.assertEqual(result[0], 0, result[2])
            self.assertEqual(json.loads(outputs[1].read_text()), BLS.public)
            self.assertEqual(zkrig("verify", key, *reversed(outputs))[:2], (0, "valid\n"))

        # A signal above BN254's r, and an input that the pool itself rewrites.
        stated = [27 - 3 + 5, BLS.public[1], R - 1]
        name = pool.get("/v1/jobs")["jobs"][0]["circuit"]
        path = f"/v1/jobs?circuit={name}&public={','.join(map(str, stated))}"
        reply = pool.call("POST", path, json.dumps({"slope": -1 - R, "x": 3}).encode(), JSON)
        self.assertEqual(pool.await_end(reply.json["id"])["public"], [str(value) for value in stated])


if __name__ == "__main__":
    unittest.main()
