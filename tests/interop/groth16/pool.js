// Sends circom's input JSON through zkrig's pool: to a rig whose witness program is snarkjs, on Semaphore's wasm, and
// to one that has nothing but the generators that the pool sends it.
"use strict";

const assert = require("node:assert/strict");
const childProcess = require("node:child_process");
const crypto = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");
const timers = require("node:timers/promises");
const util = require("node:util");
const snarkjs = require("snarkjs");
const circuits = require("./circuits");

const DEPTH = 10;
const CIRCUIT = "semaphore";
const PATIENCE_MS = 300_000; // only to catch a hang

const artifact = (extension) => circuits.semaphoreFile(DEPTH, extension);
const { toJson } = circuits;

function start(program, args, env = process.env) {
  const child = childProcess.spawn(program, args, { env, stdio: ["ignore", "pipe", "pipe"] });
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

async function expectAccepted(vkeyFile, wasm, inputs, { proof, public: signals }) {
  const witness = { type: "mem" };
  await snarkjs.wtns.calculate(inputs, wasm, witness);
  const vkey = circuits.readJson(vkeyFile);
  const expected = (await snarkjs.wtns.exportJson(witness)).slice(1, 1 + vkey.nPublic).map(String);
  assert.deepEqual(signals, expected, "the public signals differ");
  assert.ok(await snarkjs.groth16.verify(vkey, signals, proof), "snarkjs refused the proof");
}

async function expectProof(api, inputs) {
  const job = await runJob(api, inputs);
  assert.equal(job.state, "done", job.reason);
  await expectAccepted(artifact("json"), artifact("wasm"), inputs, job);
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

// Runs `work(api, output)` with a pool and one rig. `output()` gives what both have printed.
async function withRig(program, folder, flags, environment, work) {
  const pool = start(program, ["pool", "--data", fs.mkdtempSync(path.join(folder, "pool-")), "--listen", "0"]);
  let rig;
  try {
    const stratum = await pool.await(/zkrig run -o (\S+) /);
    rig = start(program, ["run", "-o", stratum, "-u", "rig", "--cpu-only", "--verbose", ...flags], environment);
    await work(await pool.await(/zkrig submit --pool (\S+) /), () => rig.output + pool.output);
  } finally {
    for (const running of [rig, pool]) running?.stop();
    await Promise.all([rig?.ended, pool.ended]);
  }
}

const expectUnlogged = (inputs, output) => inputs.forEach(({ secret }) => assert.ok(!output.includes(`${secret}`), output));
const outOfRange = { ...circuits.semaphoreInputs(DEPTH), secret: 2n ** 251n - 1n };

async function checkProgram(api, output, record) {
  const key = fs.readFileSync(artifact("zkey"));
  const sha256 = crypto.createHash("sha256").update(key).digest("hex");
  await call("PUT", `${api}/v1/circuits/${CIRCUIT}?sha256=${sha256}`, "application/octet-stream", key);

  const sound = [circuits.semaphoreInputs(DEPTH), circuits.semaphoreInputs(DEPTH)];
  const noNumber = { ...circuits.semaphoreInputs(DEPTH), secret: "correct horse" }; // which snarkjs quotes
  await record("pool: snarkjs accepts the proofs of two input jobs", () =>
    Promise.all(sound.map((inputs) => expectProof(api, inputs))),
  );
  await record("pool: an input that breaks a constraint fails its job", () => expectRefusal(api, outOfRange));
  await record("pool: so does one that is no number", () => expectRefusal(api, noNumber));
  await record("pool: no input is logged", () => expectUnlogged([...sound, outOfRange, noNumber], output()));
}

async function checkGenerators(program, folder, api, output, record) {
  const submit = async (flag, generator, key, inputs) => {
    const own = fs.mkdtempSync(path.join(folder, "job-"));
    const [input, proof, signals] = ["input.json", "proof.json", "public.json"].map((name) => path.join(own, name));
    fs.writeFileSync(input, toJson(inputs));
    const args = ["submit", "--pool", api, flag, generator, key, input, proof, signals];
    await util.promisify(childProcess.execFile)(program, args, { timeout: PATIENCE_MS });
    return { proof: circuits.readJson(proof), public: circuits.readJson(signals) };
  };
  const submitSemaphore = (inputs) => submit("--wasm", artifact("wasm"), artifact("zkey"), inputs);
  const proveCubic = async (set, format) => {
    const file = (name) => path.join(circuits.fixtureFolder(set), name);
    const inputs = { slope: -circuits.randomNumber(), x: circuits.randomNumber() };
    const result = await submit(`--${format}`, file(`circuit.${format}`), file("circuit.zkey"), inputs);
    await expectAccepted(file("verification_key.json"), file("circuit.wasm"), inputs, result);
  };

  await record("pool: an input that the wasm refuses gives its template and line", () =>
    assert.rejects(submitSemaphore(outOfRange), /Semaphore\w*, line \d+/),
  );
  const sound = Array.from({ length: 3 }, () => circuits.semaphoreInputs(DEPTH));
  await record("pool: snarkjs accepts the proofs of a rig that was sent the wasm", async () => {
    const results = await Promise.all(sound.map(submitSemaphore));
    for (const [i, inputs] of sound.entries()) await expectAccepted(artifact("json"), artifact("wasm"), inputs, results[i]);
  });
  await record("pool: and of one that was sent a graph", () => proveCubic("cubic", "graph"));
  for (const format of ["wasm", "graph"])
    await record(`pool: and on BLS12-381, from a ${format}`, () => proveCubic("bls12381", format));
  await record("pool: no generator's input is logged", () => expectUnlogged([...sound, outOfRange], output()));
}

// `record(name, check)` runs each check. The second rig has no config, and no PATH on which to find Node.
async function checkInputJobs(program, folder, record) {
  await withRig(program, folder, ["-c", writeConfig(folder)], process.env, (api, output) =>
    checkProgram(api, output, record),
  );
  await withRig(program, folder, [], { HOME: fs.mkdtempSync(path.join(folder, "home-")), PATH: "" }, (api, output) =>
    checkGenerators(program, folder, api, output, record),
  );
}

module.exports = { checkInputJobs };
