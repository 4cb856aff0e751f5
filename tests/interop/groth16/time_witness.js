// For scripts/compare.
//
// usage: time_witness.js save FOLDER           writes semaphore.wasm and sha256.wasm, each with an input
//        time_witness.js time STEM SECONDS     times circom's own calculator, once it is warm
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { semaphoreFile, semaphoreInputs, toJson } = require("./circuits");
const { open, sha256Inputs } = require("./witnesses");

const DEPTH = 20;

async function save(folder) {
  fs.copyFileSync(semaphoreFile(DEPTH, "wasm"), path.join(folder, "semaphore.wasm"));
  fs.copyFileSync(semaphoreFile(DEPTH, "zkey"), path.join(folder, "semaphore.zkey"));
  fs.writeFileSync(path.join(folder, "semaphore.json"), toJson(semaphoreInputs(DEPTH)));
  fs.copyFileSync((await open("sha256")).wasm, path.join(folder, "sha256.wasm"));
  fs.writeFileSync(path.join(folder, "sha256.json"), toJson(sha256Inputs()));
}

// Node compiles twice, the second time in the background, so the first seconds do not count against the limit.
async function time(stem, seconds) {
  const { calculator } = await open("sha256", `${stem}.wasm`);
  const input = fs.readFileSync(`${stem}.json`, "utf8");
  let best = Infinity;
  for (const end = performance.now() + 1000 * (2 + Number(seconds)); performance.now() < end; ) {
    const start = performance.now();
    await calculator.calculateWTNSBin(JSON.parse(input));
    best = Math.min(best, performance.now() - start);
  }
  console.log(JSON.stringify({ best_seconds: best / 1000 }));
}

({ save, time })[process.argv[2]](...process.argv.slice(3)).then(() => process.exit());
