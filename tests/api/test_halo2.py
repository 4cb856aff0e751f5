"""halo2's files, through prove, verify, submit and a pool."""

import hashlib
import json
import struct
import unittest
from dataclasses import dataclass, replace
from pathlib import Path

from harness import CUBIC, JSON, ROOT, WASM, Case, Pool, Reply, zkrig

FIXTURES = ROOT / "tests/halo2/fixtures"
HEADER, ADVICE, QUERIES, INSTRUCTIONS, GATES, PERMUTED, FIXED, GATE_NAMES = 0, 1, 3, 5, 6, 8, 9, 11
BOTH = ["groth16", "halo2"]
CPU_ONLY = ("--cpu-only", "-t", "1")
Column = tuple[int, bytes]  # a width, and values


def words(*numbers: int) -> bytes:
    return struct.pack(f"<{len(numbers)}I", *numbers)


def wrap(data: bytes) -> dict[str, str]:
    return {"protocol": "halo2", "bytes": data.hex()}


@dataclass(frozen=True)
class Key:
    """A proving key's file, taken apart as docs/formats.md lays it out."""

    sections: dict[int, bytes]  # of the verifying key
    rest: bytes

    @staticmethod
    def of_vkey(vkey: bytes, rest: bytes = b"") -> "Key":
        """Without the rest, it has columns and points of zeros: enough for a pool, and not for a rig."""
        sections, at = {}, 16
        while at < len(vkey):
            number, size = struct.unpack_from("<2I", vkey, at)
            sections[number] = vkey[at + 8 : at + 8 + size]
            at += 8 + size
        columns = len(sections[FIXED]) // 64 + len(sections[PERMUTED]) // 4
        return Key(sections, rest or words(0, 1) * columns + bytes(64 << sections[HEADER][8]))

    @staticmethod
    def read(data: bytes) -> "Key":
        end = 16 + struct.unpack_from("<I", data, 12)[0]
        return Key.of_vkey(data[16:end], data[end:])

    def extended(self, section: int, items: bytes) -> "Key":
        return replace(self, sections={**self.sections, section: self.sections.get(section, b"") + items})

    @property
    def vkey(self) -> bytes:
        body = b"".join(words(number, len(items)) + items for number, items in self.sections.items())
        return b"halo2 vk" + words(1, len(self.sections)) + body

    def __bytes__(self) -> bytes:
        return b"halo2 pk" + words(1, len(self.vkey)) + self.vkey + self.rest


@dataclass(frozen=True)
class Witness:
    digest: bytes
    instances: list[Column]
    advice: list[Column]

    @staticmethod
    def read(data: bytes) -> "Witness":
        instances, advice = struct.unpack_from("<2I", data, 44)
        columns, at = [], 52 + 8 * (instances + advice)
        for rows, width in struct.iter_unpack("<2I", data[52:at]):
            columns.append((width, data[at : at + rows * width]))
            at += rows * width
        return Witness(data[12:44], columns[:instances], columns[instances:])

    def __bytes__(self) -> bytes:
        columns = self.instances + self.advice
        head = b"halo2 wt" + words(1) + self.digest + words(len(self.instances), len(self.advice))
        directory = b"".join(words(len(values) // width, width) for width, values in columns)
        return head + directory + b"".join(values for _, values in columns)


# halo2-axiom's own proof, and files that a pool cannot tell from those that it was made of.
STEM = FIXTURES / "lookups-blake2b-shplonk"
PROOF, PUBLIC = STEM.with_suffix(".proof").read_bytes(), json.loads(STEM.with_suffix(".json").read_text())
KEY = Key.of_vkey(STEM.with_suffix(".vkey").read_bytes())
WITNESS = Witness(
    KEY.sections[HEADER][24:56],
    [(32, b"".join(int(value).to_bytes(32, "little") for value in column)) for column in PUBLIC],
    [(1, b"")] * (len(KEY.sections[ADVICE]) // 4),
)
WORK = 1824  # by docs/tenants.md, with k = 5, d = 5, C = 22, K = 17 and I = 35
OTHER_WITNESS = replace(WITNESS, instances=[*WITNESS.instances[:2], (1, b"\7")])
PHASED_KEY = Key.of_vkey((FIXTURES / "phases-keccak256-gwc.vkey").read_bytes())

BROKEN = 52  # a column of sums, in the practice circuit
BROKEN_GATE = "the witness does not satisfy the circuit: .*gate.* row [0-3]"


def register(pool: Pool, key: Key, name: str = "c", query: str = "") -> Reply:
    data = bytes(key)
    return pool.call("PUT", f"/v1/circuits/{name}?sha256={hashlib.sha256(data).hexdigest()}{query}", data)


def post(pool: Pool, witness: Witness | bytes, query: str = "") -> Reply:
    return pool.call("POST", f"/v1/jobs?circuit=c{query}", bytes(witness))


class Halo2Case(Case):
    def setUp(self) -> None:
        super().setUp()
        self.outputs = self.folder / "proof.bin", self.folder / "instances.json"

    def write(self, name: str, content: Key | Witness | bytes) -> Path:
        (self.folder / name).write_bytes(bytes(content))
        return self.folder / name

    def assert_fails(self, result: tuple[int, str, str], pattern: str) -> None:
        self.assertEqual(result[0], 1, result[2])
        self.assertRegex(result[2], pattern)
        self.assertFalse(any(output.exists() for output in self.outputs))


class Recorded(Halo2Case):
    def test_a_job_goes_only_to_a_rig_that_has_halo2(self) -> None:
        pool = self.start_pool()
        circuit = register(pool, KEY).json
        self.assertEqual((circuit["system"], circuit["verification_key"]), ("halo2", wrap(KEY.vkey)))
        self.assertEqual(circuit["work"], WORK)
        old = self.start_worker(pool, "old")
        job = post(pool, WITNESS).json["id"]
        waiting = pool.await_job(job, lambda record: "makes halo2 proofs" in (record["waiting"] or ""))
        self.assertEqual((waiting["attempts"], waiting["reason"]), (0, None))

        new = self.start_worker(pool, "new", systems=["plonk", "halo2"])
        lease = new.lease()
        self.assertEqual((lease["job"], lease["system"]), (job, "halo2"))
        pool.register()
        other = pool.submit()
        self.assertEqual(old.lease()["job"], other)
        padded = {**wrap(PROOF), "note": "x" * 500_000}
        self.assertTrue(new.ask("jobs.result", {"lease": lease["lease"], "proof": padded}))
        done = pool.await_end(job)
        self.assertEqual((done["proof"], done["public"], done["work"]), (wrap(PROOF), PUBLIC, WORK))

    def test_a_lying_rig_earns_strikes(self) -> None:
        pool = self.start_pool()
        register(pool, KEY)
        job = post(pool, OTHER_WITNESS).json["id"]
        for index, (result, reason) in enumerate((
            ({"proof": wrap(PROOF), "signals": PUBLIC}, "pairing check fails"),  # it holds for those
            ({"proof": wrap(PROOF[:-32])}, "this key's proofs have"),
            ({"proof": CUBIC.proof}, "protocol"),
        )):  # fmt: skip
            identity = {"rig": f"rig{index}", "slot": 0, "process": f"process{index}"}
            liar = self.start_worker(pool, f"liar{index}", systems=BOTH, identity=identity)
            self.assertIsNone(liar.ask("jobs.result", {"lease": liar.lease()["lease"], **result}))
            self.assertIn("wrong proof", liar.await_notice("jobs.strike")["reason"])
            self.assertIn(reason, pool.get(f"/v1/jobs/{job}")["reason"])
            liar.close()
        self.assertNotIn("proof", pool.get(f"/v1/jobs/{job}"))

    def test_what_cannot_be_a_job_is_refused(self) -> None:
        pool = self.start_pool()
        long = KEY.extended(INSTRUCTIONS, KEY.sections[INSTRUCTIONS][:12] * 250_000)
        for key, words_of_refusal in (
            (PHASED_KEY, "prove it with the library"),
            (replace(KEY, rest=KEY.rest[:-1]), "the key: it is cut short"),
            (KEY.extended(GATE_NAMES, bytes(8 << 20)), "bytes in its verifying key"),
            (KEY.extended(ADVICE, words(0) * 8200), "bytes in a proof"),
            (KEY.extended(GATES, words(0) * 2**18), "instructions and gates"),
            (long.extended(ADVICE, words(0) * 1100), "instructions times columns"),
            (Key.of_vkey(long.vkey[:32] + words(18, 256) + long.vkey[40:]), "units of work"),
        ):
            self.assert_refused(register(pool, key), 422, "bad_key", words_of_refusal)
        self.assert_refused(
            register(pool, KEY, query="&system=groth16"), 422, "bad_key", "a halo2 proving key"
        )

        self.assertEqual(register(pool, KEY, query="&system=halo2").status, 201)
        for witness, words_of_refusal in (
            (replace(WITNESS, digest=bytes(32)), "the witness: it was made for another key"),
            (replace(WITNESS, instances=[(1, bytes(27))] * 3), "room for 26"),
            (replace(WITNESS, advice=[(1, bytes(33)), *WITNESS.advice[1:]]), "has 33 rows"),
            (CUBIC.witness, "found a witness (.wtns)"),
            (CUBIC.input, "found JSON"),
        ):
            self.assert_refused(post(pool, witness), 422, "bad_witness", words_of_refusal)
        for reply in (
            post(pool, WITNESS, "&public=1"),
            pool.call("POST", "/v1/jobs?circuit=c", CUBIC.input, JSON),
            pool.put_generator(WASM.read_bytes(), "c"),
        ):
            self.assert_refused(reply, 400, "bad_request", "takes no input")

    def test_instances_are_bounded_by_what_they_cost_to_verify(self) -> None:
        pool = self.start_pool()
        tall = Key.of_vkey(KEY.vkey[:32] + words(13) + KEY.vkey[36:])
        register(pool, tall.extended(QUERIES, words(2, 0, 0) * 1024))
        witness = replace(WITNESS, instances=[(1, bytes(4096)), (1, b""), (1, b"")])
        self.assert_refused(post(pool, witness), 422, "bad_witness", "it has 4096 instances")

    def test_submit_takes_no_proof_of_other_instances(self) -> None:
        answer = {
            "id": "j",
            "state": "done",
            "proof": wrap(PROOF),
            "public": PUBLIC,
            "circuits": [{"name": "c"}],
        }
        site = self.start_site(lambda _: (200, json.dumps(answer).encode()))
        command = ("submit", "--pool", site.url, self.write("key", KEY), "-", *self.outputs)
        self.assert_fails(zkrig(*command, stdin=bytes(OTHER_WITNESS)), "proof is false")
        self.assert_fails(zkrig(*command, stdin=bytes(WITNESS)[:-1]), "standard input: it is cut short")
        self.assert_fails(zkrig(*command, "--wasm", WASM, stdin=CUBIC.input), "takes no input")
        self.assertEqual(zkrig(*command, stdin=bytes(WITNESS))[0], 0)
        self.assertEqual(
            (self.outputs[0].read_bytes(), json.loads(self.outputs[1].read_text())), (PROOF, PUBLIC)
        )

    def test_verify_takes_each_form_of_key_and_proof(self) -> None:
        def wrapped(data: bytes, encoding: str) -> bytes:
            return json.dumps(wrap(data), indent=4).encode(encoding)

        def verify(key: bytes, proof: bytes) -> tuple[int, str, str]:
            return zkrig("verify", self.write("key", key), STEM.with_suffix(".json"), "-", stdin=proof)

        for key, proof in (
            (bytes(KEY), PROOF),
            (wrapped(KEY.vkey, "utf-8"), wrapped(PROOF, "utf-16")),
            (wrapped(KEY.vkey, "utf-16"), wrapped(PROOF, "utf-8")),
        ):
            self.assertEqual(verify(key, proof), (0, "valid\n", ""))
        self.assertEqual(verify(KEY.vkey, b"{" + PROOF[1:])[:2], (1, "invalid\n"))
        self.assert_fails(verify(KEY.vkey, PROOF.hex().encode()), "expected a JSON object")
        self.assert_fails(verify(KEY.vkey, json.dumps(CUBIC.proof).encode()), "standard input: .*groth16")

    def test_prove_names_the_wrong_file(self) -> None:
        key, witness = self.write("key", KEY), self.write("witness", WITNESS)
        zkey, wtns = CUBIC.folder / "circuit.zkey", CUBIC.folder / "witness.wtns"
        for files, pattern in (
            ((key, wtns), "witness.wtns: expected a halo2 witness"),
            ((zkey, witness), "witness: expected a .wtns file, found a halo2 witness"),
            ((witness, key), "found a halo2 witness: check the order"),
            ((self.write("phased", PHASED_KEY), witness), "phased: the circuit has . phases"),
            ((key, "-"), "cannot be a pipe"),
        ):
            self.assert_fails(zkrig("prove", *files, *self.outputs), pattern)
        self.assert_fails(zkrig("prove", key, witness, witness, self.outputs[1]), "would overwrite an input")
        self.assert_fails(zkrig("fullprove", "-", WASM, key, *self.outputs), "takes no input")


class Practice(Halo2Case):
    def setUp(self) -> None:
        super().setUp()
        made = zkrig("bench", "halo2", *CPU_ONLY, "--log-n", "5", "--seconds", "0.001", "--save", self.folder)
        self.assertEqual(made[0], 0, made[2])
        self.key, self.witness = self.folder / "practice.key", self.folder / "practice.witness"
        true = Witness.read(self.witness.read_bytes())
        width, values = true.advice[BROKEN]
        flipped = values[: 3 * width] + bytes([values[3 * width] ^ 1]) + values[3 * width + 1 :]
        advice = [*true.advice[:BROKEN], (width, flipped), *true.advice[BROKEN + 1 :]]
        self.false_witness = self.write("false", replace(true, advice=advice))

    def assert_proved(self, result: tuple[int, str, str], key: Path) -> None:
        self.assertEqual(result[0], 0, result[2])
        self.assertEqual(zkrig("verify", key, *reversed(self.outputs))[:2], (0, "valid\n"))

    def test_prove(self) -> None:
        def prove(key: Path, witness: Path) -> tuple[int, str, str]:
            return zkrig("prove", *CPU_ONLY, key, witness, *self.outputs)

        self.assert_fails(prove(self.key, self.false_witness), "false: " + BROKEN_GATE)
        damaged = bytearray(self.key.read_bytes())
        damaged[-32] ^= 1
        self.assert_fails(prove(self.write("damaged", bytes(damaged)), self.witness), "damaged: ")
        self.assert_proved(prove(self.key, self.witness), self.key)

    def test_a_pool_with_a_rig(self) -> None:
        pool = self.start_pool()
        self.start_rig(pool)
        submit = ("submit", "--pool", pool.url)
        refusal = zkrig(*submit, self.key, self.false_witness, *self.outputs)
        self.assert_fails(refusal, r"failed \(bad_witness\): .*" + BROKEN_GATE)

        # Each unused column adds a commitment, so that the proof is longer than any other line.
        unused, witness = 700, Witness.read(self.witness.read_bytes())
        wide_key = self.write("wide", Key.read(self.key.read_bytes()).extended(ADVICE, words(0) * unused))
        wide_witness = self.write("wider", replace(witness, advice=witness.advice + [(1, b"")] * unused))
        self.assert_proved(zkrig(*submit, wide_key, wide_witness, *self.outputs), wide_key)
        self.assertGreater(2 * self.outputs[0].stat().st_size, 65536)
        self.assertRegex(pool.get("/v1/jobs")["jobs"][0]["circuit"], "^halo2-")


if __name__ == "__main__":
    unittest.main()
