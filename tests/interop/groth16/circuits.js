// The circuits to check. Each has a name, the paths zkey, wtns and vkey, and the signals that a proof must show,
// where they are known.
"use strict";

const crypto = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");
const snarkjs = require("snarkjs");

const SEMAPHORE_DEPTHS = 32;

function readJson(file) {
  return JSON.parse(fs.readFileSync(file, "utf8"));
}

function inFolder(name, folder) {
  const signals = path.join(folder, "public.json");
  return {
    name,
    zkey: path.join(folder, "circuit.zkey"),
    wtns: path.join(folder, "witness.wtns"),
    vkey: path.join(folder, "verification_key.json"),
    signals: fs.existsSync(signals) ? readJson(signals) : undefined,
  };
}

// Those of the folder's circuits that are Groth16.
function sets(folder) {
  return fs
    .readdirSync(folder)
    .map((name) => inFolder(name, path.join(folder, name)))
    .filter(({ vkey }) => fs.existsSync(vkey))
    .filter(({ vkey }) => readJson(vkey).protocol === "groth16");
}

const fixtureFolder = (name) => path.join(__dirname, "../../groth16_formats/fixtures", name);

// Its files exist once `prepare` has run.
function practice(zkrig, workload, witness, logN, scratch) {
  const name = `practice-${workload}-${witness}`;
  const folder = path.join(scratch, name);
  return { ...inFolder(name, folder), prepare: () => zkrig.savePractice(folder, workload, witness, logN) };
}

// Below the order of Baby Jubjub's subgroup, as a secret must be.
function randomNumber() {
  return BigInt(`0x${crypto.randomBytes(31).toString("hex")}`);
}

// The root of the tree is an output, so any siblings will do.
function semaphoreInputs(depth) {
  return {
    secret: randomNumber(),
    merkleProofLength: depth,
    merkleProofIndex: randomNumber() % 2n ** BigInt(depth),
    merkleProofSiblings: Array.from({ length: depth }, randomNumber),
    message: randomNumber(),
    scope: randomNumber(),
  };
}

const toJson = (inputs) => JSON.stringify(inputs, (_, value) => (typeof value === "bigint" ? `${value}` : value));
const semaphoreFile = (depth, extension) => require.resolve(`@zk-kit/semaphore-artifacts/semaphore-${depth}.${extension}`);

// The published keys, with witnesses from their own wasm.
function semaphore(scratch) {
  return Array.from({ length: SEMAPHORE_DEPTHS }, (_, index) => {
    const depth = index + 1;
    const file = (extension) => semaphoreFile(depth, extension);
    const wtns = path.join(scratch, `semaphore-${depth}.wtns`);
    return {
      name: `npm/semaphore-${depth}`,
      depth,
      zkey: file("zkey"),
      wtns,
      vkey: file("json"),
      prepare: () => snarkjs.wtns.calculate(semaphoreInputs(depth), file("wasm"), wtns),
    };
  });
}

module.exports = {
  fixtureFolder,
  inFolder,
  practice,
  randomNumber,
  readJson,
  semaphore,
  semaphoreFile,
  semaphoreInputs,
  sets,
  toJson,
};
