// usage: witness.js WASM INPUT WITNESS. A witness program that loads only circom's own calculator, as the script
// that circom writes does. snarkjs's command would take longer to start.
"use strict";

const fs = require("node:fs");
const { WitnessCalculatorBuilder } = require("circom_runtime");

async function calculate(wasm, input, witness) {
  const calculator = await WitnessCalculatorBuilder(fs.readFileSync(wasm));
  fs.writeFileSync(witness, await calculator.calculateWTNSBin(JSON.parse(fs.readFileSync(input, "utf8")), 0));
}

calculate(...process.argv.slice(2));
