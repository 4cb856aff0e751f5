// Reads an array of {job, vkey, signals, proof} from stdin, and fails unless snarkjs accepts them all.
"use strict";

const fs = require("node:fs");
const { groth16 } = require("snarkjs");

function verify(claim) {
    return groth16.verify(JSON.parse(fs.readFileSync(claim.vkey, "utf8")), claim.signals, claim.proof);
}

async function main() {
    const claims = JSON.parse(fs.readFileSync(0, "utf8"));
    let failures = 0;
    for (const claim of claims) {
        if (await verify(claim)) continue;
        console.error(`snarkjs refuses the proof of job ${claim.job}`);
        failures++;
    }
    if (await verify({ ...claims[0], proof: claims[1].proof })) {
        console.error("snarkjs accepts the proof of another circuit, so its word means nothing");
        failures++;
    }
    // Its threads would keep the process alive.
    process.exit(failures > 0 ? 1 : 0);
}

main();
