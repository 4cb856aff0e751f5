// Sends circom's input JSON through zkrig's pool to a rig whose witness program is snarkjs, on Semaphore's wasm.
"use strict";

const assert = require("node:assert/strict");
const childProcess = require("node:child_process");
const crypto = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");
const timers = require("node:timers/promises");
const snarkjs = require("snarkjs");
const circuits = require("./circuits");

const DEPTH = 10;
const CIRCUIT = "semaphore";
const PATIENCE_MS = 300_000; // only to catch a hang

const artifact = (extension) => require.resolve(`@zk-kit/semaphore-artifacts/semaphore-${DEPTH}.${extension}`);
const toJson = (inputs) => JSON.stringify(inputs, (_, value) => (typeof value === "bigint" ? `${value}` : value));

function start(program, args) {
  const child = childProcess.spawn(program, args, { stdio: ["ignore", "pipe", "pipe"] });
  const running = { output: "", stop: () => child.kill(), ended: new Promise((done) => child.on("close", done)) };
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (running.output += text));
  running.await = async (pattern) => {
    for (const deadline = Date.now() + PATIENCE_MS; !pattern.test(running.output); await timers.setTimeout(20))
      assert.ok(child.exitCode === null && Date.now() < deadline, `no ${pattern} in: ${running.output}`);
    return running.output.match(pattern)[1];
  };
  return running;
}

async function call(method, url, type, body) {
  const reply = await fetch(url, { method, headers: type ? { "Content-Type": type } : {}, body });
  const text = await reply.text();
  assert.ok(reply.ok, text);
  return JSON.parse(text);
}

async function runJob(api, inputs) {
  let job = await call("POST", `${api}/v1/jobs?circuit=${CIRCUIT}`, "application/json", toJson(inputs));
  for (const deadline = Date.now() + PATIENCE_MS; ["queued", "running"].includes(job.state); ) {
    assert.ok(Date.now() < deadline, `the job is still ${job.state}`);
    job = await call("GET", `${api}/v1/jobs/${job.id}?wait=30`);
  }
  return job;
}

async function expectProof(api, inputs) {
  const job = await runJob(api, inputs);
  assert.equal(job.state, "done", job.reason);
  const witness = { type: "mem" };
  await snarkjs.wtns.calculate(inputs, artifact("wasm"), witness);
  const vkey = circuits.readJson(artifact("json"));
  const signals = (await snarkjs.wtns.exportJson(witness)).slice(1, 1 + vkey.nPublic).map(String);
  assert.deepEqual(job.public, signals, "the public signals differ");
  assert.ok(await snarkjs.groth16.verify(vkey, job.public, job.proof), "snarkjs refused the proof");
}

async function expectRefusal(api, inputs) {
  const { failure, reason } = await runJob(api, inputs);
  assert.equal(failure, "bad_witness");
  assert.match(reason, /the witness program refused the input/);
  assert.ok(!reason.includes(`${inputs.secret}`), "the reason quotes the input");
}

function writeConfig(folder) {
  const cli = path.join(path.dirname(require.resolve("snarkjs")), "cli.cjs");
  const command = [process.execPath, cli, "wtns", "calculate", artifact("wasm")];
  const file = path.join(folder, "rig.yaml");
  const settings = { "key-cache": path.join(folder, "keys"), "witness-programs": { [CIRCUIT]: command } };
  fs.writeFileSync(file, JSON.stringify(settings));
  return file;
}

// `record(name, check)` runs each check.
async function checkInputJobs(program, folder, record) {
  const pool = start(program, ["pool", "--data", path.join(folder, "pool"), "--listen", "0"]);
  let rig;
  try {
    const stratum = await pool.await(/zkrig run -o (\S+) /);
    const api = await pool.await(/zkrig submit --pool (\S+) /);
    rig = start(program, ["run", "-o", stratum, "-u", "rig", "--cpu-only", "--verbose", "-c", writeConfig(folder)]);
    const key = fs.readFileSync(artifact("zkey"));
    const sha256 = crypto.createHash("sha256").update(key).digest("hex");
    await call("PUT", `${api}/v1/circuits/${CIRCUIT}?sha256=${sha256}`, "application/octet-stream", key);

    const sound = [circuits.semaphoreInputs(DEPTH), circuits.semaphoreInputs(DEPTH)];
    const outOfRange = { ...circuits.semaphoreInputs(DEPTH), secret: 2n ** 251n - 1n };
    const noNumber = { ...circuits.semaphoreInputs(DEPTH), secret: "correct horse" }; // which snarkjs quotes
    await record("pool: snarkjs accepts the proofs of two input jobs", () =>
      Promise.all(sound.map((inputs) => expectProof(api, inputs))),
    );
    await record("pool: an input that breaks a constraint fails its job", () => expectRefusal(api, outOfRange));
    await record("pool: so does one that is no number", () => expectRefusal(api, noNumber));
    await record("pool: no input is logged", () => {
      for (const { secret } of [...sound, outOfRange, noNumber])
        assert.ok(!(rig.output + pool.output).includes(`${secret}`), rig.output + pool.output);
    });
  } finally {
    for (const running of [rig, pool]) running?.stop();
    await Promise.all([rig?.ended, pool.ended]);
  }
}

module.exports = { checkInputJobs };
