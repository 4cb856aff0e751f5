// usage: save_semaphore.js DEPTH FOLDER. Writes a published key and a witness for it, for scripts/compare.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { semaphore } = require("./circuits.js");

async function save(depth, folder) {
  const circuit = semaphore(folder).find((it) => it.depth === depth);
  await circuit.prepare();
  fs.renameSync(circuit.wtns, path.join(folder, "witness.wtns"));
  fs.copyFileSync(circuit.zkey, path.join(folder, "circuit.zkey"));
}

save(Number(process.argv[2]), process.argv[3]).then(() => process.exit());
