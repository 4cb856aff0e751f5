// usage: save_sha256.js BYTES PRIME FOLDER. Writes circuit.r1cs and witness.wtns for circomlib's Sha256 of so many
// bytes, for scripts/compare.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const snarkjs = require("snarkjs");
const { circom, sha256Inputs } = require("./witnesses");

async function save(bytes, prime, folder) {
  const [source, generator] = ["circuit.circom", "circuit_js"].map((name) => path.join(folder, name));
  const text = fs.readFileSync(path.join(__dirname, "circom/sha256.circom"), "utf8");
  fs.writeFileSync(source, text.replace("Sha256(256)", `Sha256(${8 * bytes})`));
  await circom(source, prime, folder, "--r1cs");
  const wasm = path.join(generator, "circuit.wasm");
  await snarkjs.wtns.calculate(sha256Inputs(8 * bytes), wasm, path.join(folder, "witness.wtns"));
}

save(...process.argv.slice(2)).then(() => process.exit());
