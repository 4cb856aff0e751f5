// Has zkrig, snarkjs and rapidsnark verify one another's Groth16 proofs. scripts/interop runs it.
"use strict";

const assert = require("node:assert/strict");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const util = require("node:util");
const circuits = require("./circuits");
const parties = require("./parties");
const pool = require("./pool");
const spellings = require("./spellings");
const subgroups = require("./subgroups");
const witnesses = require("./witnesses");

const PRACTICE_LOG_N = 9;
const BLS_PRACTICE_LOG_N = 7;
const CIRCUITS_AT_ONCE = 3;

// Semaphore's keys differ only in size, so the slowest provers take these unless told --every-key.
const DEPTHS_FOR_SLOW_PROVERS = [1, 32];

const { values: options } = util.parseArgs({
  options: {
    zkrig: { type: "string" },
    simulator: { type: "string" },
    rapidsnark: { type: "string" },
    sets: { type: "string" },
    only: { type: "string" },
    "every-key": { type: "boolean" },
  },
});
const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "zkrig-interop-"));
process.env.XDG_CACHE_HOME = scratch; // for the code that zkrig compiles
const zkrig = parties.zkrig(options.zkrig);
const rapidsnark = options.rapidsnark && parties.rapidsnark(options.rapidsnark);
const score = { passed: 0, failed: 0 };

async function record(name, check) {
  try {
    await check();
    score.passed++;
    console.log(`ok    ${name}`);
  } catch (error) {
    score.failed++;
    console.log(`FAIL  ${name}: ${error.message.trim()}`);
  }
}

function filesIn(folder) {
  return { proof: path.join(folder, "proof.json"), signals: path.join(folder, "public.json") };
}

const newFiles = () => filesIn(fs.mkdtempSync(path.join(scratch, "proof-")));

// Exchanging A and C leaves a proof that is well formed and false.
function spoiled(files) {
  const proof = circuits.readJson(files.proof);
  const changed = { ...files, proof: newFiles().proof };
  fs.writeFileSync(changed.proof, JSON.stringify({ ...proof, pi_a: proof.pi_c, pi_c: proof.pi_a }));
  return changed;
}

async function expectVerdicts(verifier, circuit, files) {
  assert.ok(await verifier.accepts(circuit, files), "the proof was refused");
  assert.ok(!(await verifier.accepts(circuit, spoiled(files))), "a changed proof was accepted");
}

// Where the signals are not known beforehand, every prover must give those of the first.
function exchange(prover, verifier, circuit) {
  return record(`${circuit.name}: ${verifier.name} accepts the proof of ${prover.name}`, async () => {
    const files = newFiles();
    await prover.prove(circuit, files);
    circuit.signals ??= circuits.readJson(files.signals);
    assert.deepEqual(circuits.readJson(files.signals), circuit.signals, "the public signals differ");
    await expectVerdicts(verifier, circuit, files);
  });
}

async function checkCircuit(circuit, cpuProvers) {
  await circuit.prepare?.();
  for (const prover of cpuProvers) await exchange(prover, parties.snarkjs, circuit);

  if (!options["every-key"] && circuit.depth && !DEPTHS_FOR_SLOW_PROVERS.includes(circuit.depth)) return;
  if (options.simulator) await exchange(zkrig.gpuProver(options.simulator), parties.snarkjs, circuit);
  await exchange(parties.snarkjs, zkrig, circuit);

  // rapidsnark has one curve, and can neither prove nor verify without a public signal.
  const { curve, nPublic } = circuits.readJson(circuit.vkey);
  if (!rapidsnark || curve !== "bn128" || nPublic === 0) return;
  await exchange(rapidsnark, zkrig, circuit);
  await exchange(cpuProvers[0], rapidsnark, circuit);
}

// rapidsnark made it with a practice key.
function checkStoredProof() {
  const folder = path.join(__dirname, "rapidsnark");
  return record("zkrig accepts the stored proof of rapidsnark", () =>
    expectVerdicts(zkrig, circuits.inFolder("stored", folder), filesIn(folder)),
  );
}

// The stored proof again, as other tools write it.
async function checkSpellings() {
  const folder = path.join(__dirname, "rapidsnark");
  const stored = { ...filesIn(folder), vkey: circuits.inFolder("stored", folder).vkey };
  for (const [name, respell] of Object.entries(spellings)) {
    const files = newFiles();
    files.vkey = path.join(path.dirname(files.proof), "verification_key.json");
    for (const kind of ["vkey", "signals", "proof"])
      fs.writeFileSync(files[kind], JSON.stringify(respell(circuits.readJson(stored[kind]))));
    for (const verifier of [parties.snarkjs, zkrig])
      await record(`${verifier.name} accepts ${name}`, () => expectVerdicts(verifier, files, files));
  }
}

async function checkSubgroups() {
  const folder = circuits.fixtureFolder("bls12381");
  for (const member of ["pi_a", "pi_b", "pi_c"])
    await record(`bls12381: zkrig refuses a ${member} outside its subgroup`, async () => {
      const files = { ...filesIn(folder), proof: newFiles().proof };
      const proof = await subgroups.withTorsion(circuits.readJson(filesIn(folder).proof), member);
      fs.writeFileSync(files.proof, JSON.stringify(proof));
      const log = await zkrig.refusal(circuits.inFolder("bls12381", folder), files);
      assert.match(log, new RegExp(`${member} is outside the subgroup`));
    });
}

async function main() {
  const isChosen = (name) => new RegExp(options.only ?? "").test(name);
  const cpuProvers = await zkrig.cpuProvers();
  const waiting = [
    ...(options.sets ? circuits.sets(options.sets) : []),
    ...["dense", "bits"].map((witness) => circuits.practice(zkrig, "groth16", witness, PRACTICE_LOG_N, scratch)),
    circuits.practice(zkrig, "groth16-bls12-381", "dense", BLS_PRACTICE_LOG_N, scratch),
    circuits.inFolder("cubic-bls12-381", circuits.fixtureFolder("bls12381")),
    ...circuits.semaphore(scratch),
  ].filter(({ name }) => isChosen(name));
  assert.ok(waiting.length > 0 || ["witness", "pool"].some(isChosen), `no circuit's name matches ${options.only}`);

  await checkStoredProof();
  await parties.startSnarkjs();
  await checkSpellings();
  await checkSubgroups();
  const takeTurns = async () => {
    while (waiting.length > 0) await checkCircuit(waiting.shift(), cpuProvers);
  };
  await Promise.all(Array.from({ length: CIRCUITS_AT_ONCE }, takeTurns));
  if (isChosen("witness")) await witnesses.checkWitnesses(options.zkrig, scratch, record);
  if (isChosen("pool")) await pool.checkInputJobs(options.zkrig, scratch, record);
  console.log(`interop: ${score.passed} passed, ${score.failed} failed`);
  return score.failed === 0;
}

// snarkjs's threads would keep the process alive.
process.on("exit", () => fs.rmSync(scratch, { recursive: true, force: true }));
main().then(
  (passed) => process.exit(passed ? 0 : 1),
  (error) => {
    console.error(`interop: ${error.message}`);
    process.exit(1);
  },
);
