// The provers and verifiers. `prove(circuit, files)` writes files.proof and files.signals, and
// `accepts(circuit, files)` gives a verdict on them. Anything else that goes wrong is thrown.
"use strict";

const childProcess = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const util = require("node:util");
const snarkjsLibrary = require("snarkjs");
const { readJson } = require("./circuits");

const PATIENCE_MS = 600_000; // only to catch a hang

// The user's own, before main.js sets another. The simulator keeps its translated kernels there.
const { XDG_CACHE_HOME } = process.env;

function run(program, args, environment = {}) {
  const options = { env: { ...process.env, ...environment }, timeout: PATIENCE_MS };
  return util.promisify(childProcess.execFile)(program, args, options);
}

// Both programs exit with 1 for a bad file too, so a refusal must say that it is one.
async function verdictOf(running, refusal) {
  try {
    await running;
    return true;
  } catch (error) {
    if (error.code === 1 && refusal.test(error.stdout + error.stderr)) return false;
    throw error;
  }
}

const proveArguments = (circuit, files) => [circuit.zkey, circuit.wtns, files.proof, files.signals];
const verifyArguments = (circuit, files) => [circuit.vkey, files.signals, files.proof];

// A curve is made on first use and then shared, so this keeps calls side by side from each making their own.
const startSnarkjs = () =>
  Promise.all(["bn128", "bls12381"].map((name) => snarkjsLibrary.curves.getCurveFromName(name)));

const snarkjs = {
  name: "snarkjs",

  async prove(circuit, files) {
    const { proof, publicSignals } = await snarkjsLibrary.groth16.prove(circuit.zkey, circuit.wtns);
    fs.writeFileSync(files.proof, JSON.stringify(proof, null, 1));
    fs.writeFileSync(files.signals, JSON.stringify(publicSignals, null, 1));
  },

  accepts: (circuit, files) => snarkjsLibrary.groth16.verify(...verifyArguments(circuit, files).map(readJson)),
};

function rapidsnark(folder) {
  return {
    name: "rapidsnark",
    prove: (circuit, files) => run(path.join(folder, "prover"), proveArguments(circuit, files)),
    accepts: (circuit, files) =>
      verdictOf(run(path.join(folder, "verifier"), verifyArguments(circuit, files)), /Invalid proof/),
  };
}

function zkrig(program) {
  const prover = (name, flags, environment) => ({
    name,
    prove: (circuit, files) => run(program, ["prove", ...proveArguments(circuit, files), ...flags], environment),
  });
  return {
    name: "zkrig",

    accepts: (circuit, files) => verdictOf(run(program, ["verify", ...verifyArguments(circuit, files)]), /^invalid$/m),

    // Gives the log of a verification that must fail.
    refusal: (circuit, files) =>
      run(program, ["verify", ...verifyArguments(circuit, files)]).then(
        () => "",
        ({ stderr }) => stderr,
      ),

    // Fastest first.
    async cpuProvers() {
      const { stdout } = await run(program, ["devices", "--cpu-only"]);
      const tiers = stdout.match(/^CPU tiers, fastest first: (.*)$/m)[1].split(", ");
      return tiers.map((tier) => prover(`zkrig on ${tier}`, ["--cpu-only", "--cpu-tier", tier]));
    },

    // A card that is asked for by name is used, or else that is an error.
    gpuProver: (simulator) =>
      prover("zkrig on the simulated GPU", ["-d", "0"], { LD_LIBRARY_PATH: simulator, XDG_CACHE_HOME }),

    savePractice(folder, workload, witness, logN) {
      fs.mkdirSync(folder);
      const flags = ["--log-n", `${logN}`, "--witness", witness, "--save", folder, "--seconds", "0.1", "--cpu-only"];
      return run(program, ["bench", workload, ...flags]);
    },
  };
}

module.exports = { rapidsnark, snarkjs, startSnarkjs, zkrig };
