// Holds `zkrig witness` to circom's own calculator, byte for byte.
"use strict";

const assert = require("node:assert/strict");
const childProcess = require("node:child_process");
const crypto = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");
const util = require("node:util");
const { randomNumber, semaphoreFile, semaphoreInputs, toJson } = require("./circuits");

const R = 21888242871839275222246405745257275088548364400416034343698204186575808495617n;
const BLS_R = 0x73eda753299d7d483339d80809a1d80553bda402fffe5bfeffffffff00000001n;
const SEMAPHORE_DEPTHS = [1, 20, 32];

const run = util.promisify(childProcess.execFile);
const packageFolder = (name) => path.dirname(require.resolve(`${name}/package.json`));

function circom(source, prime, folder, ...outputs) {
  const flags = ["--wasm", ...outputs, "--prime", prime, "-l", path.join(packageFolder("circomlib"), "circuits"), "-o", folder];
  return run(process.execPath, [path.join(packageFolder("circom2"), "cli.js"), source, ...flags], { cwd: "/" });
}

// Gives the folder of its wasm and its calculator, which is kept beside the compiler.
async function compile(name, prime) {
  const source = path.join(__dirname, "circom", `${name}.circom`);
  const digest = crypto.createHash("sha256").update(fs.readFileSync(source)).update(prime).digest("hex");
  const folder = path.join(packageFolder("circom2"), "compiled", digest);
  if (!fs.existsSync(folder)) {
    const partial = `${folder}.partial`;
    fs.mkdirSync(partial, { recursive: true });
    await circom(source, prime, partial);
    fs.renameSync(partial, folder);
  }
  return path.join(folder, `${name}_js`);
}

// Every circuit has the same calculator, so it may be given another's wasm.
async function open(name, wasm, prime = "bn128") {
  const folder = await compile(name, prime);
  wasm ??= path.join(folder, `${name}.wasm`);
  return { wasm, calculator: await require(path.join(folder, "witness_calculator.js"))(fs.readFileSync(wasm)) };
}

// Baby Jubjub, for an EdDSA signature.
const SUBGROUP_ORDER = 2736030358979909402780800718157159386076813972158567259200215660948447373041n;
const BASE = [
  5299619240641551281634865583518297030282874472190772894086521144482721001553n,
  16950150798460657717958625567821834550301663161624707787222815936182638968203n,
];

const power = (base, exponent) =>
  exponent === 0n ? 1n : (power((base * base) % R, exponent / 2n) * (exponent % 2n ? base : 1n)) % R;
const divide = (a, b) => (((a * power(((b % R) + R) % R, R - 2n)) % R) + R) % R;

function add([x1, y1], [x2, y2]) {
  const twist = 168696n * x1 * x2 * y1 * y2;
  return [divide(x1 * y2 + y1 * x2, 1n + twist), divide(y1 * y2 - 168700n * x1 * x2, 1n - twist)];
}

const times = (scalar, point) =>
  scalar === 0n ? [0n, 1n] : add(times(scalar / 2n, add(point, point)), scalar % 2n ? point : [0n, 1n]);

async function signature(poseidon) {
  const [key, nonce, M] = [randomNumber(), randomNumber(), randomNumber()];
  const [[Ax, Ay], [R8x, R8y]] = [times(key, BASE), times(nonce, BASE)];
  const [, hash] = await poseidon.calculator.calculateWitness({ inputs: [R8x, R8y, Ax, Ay, M] });
  return { enabled: 1, Ax, Ay, R8x, R8y, M, S: (nonce + 8n * hash * key) % SUBGROUP_ORDER };
}

const sha256Inputs = (length = 256) => ({ in: Array.from({ length }, () => crypto.randomInt(2)) });

function operatorInputs(r) {
  const bits = r.toString(2).length;
  const small = ["0", "1", "-1", "0x20", `${bits - 1}`, `${-bits}`, "0x7fffffff", "-2147483648"];
  const values = [...small, `${r / 2n}`, `${r / 2n + 1n}`, `${r + 5n}`, `${randomNumber()}`];
  const point = () => ({ y: randomNumber(), x: -3 });
  const segment = () => ({ weights: [[1, -2], [3]], ends: [point(), point()] });
  return { origin: point(), tag: true, values: values.map((a) => values.map((b) => [a, b])), segments: [segment(), segment()] };
}

// `record(name, check)` runs each check.
async function checkWitnesses(program, scratch, record) {
  const [input, output] = ["input.json", "witness.wtns"].map((name) => path.join(scratch, name));
  const witnessOf = async ({ wasm }, text) => {
    fs.writeFileSync(input, text);
    const { stdout, stderr } = await run(program, ["witness", wasm, input, output]);
    assert.equal(stdout + stderr, "", "the circuit's log was shown");
    return fs.readFileSync(output);
  };
  const compare = (name, circuit, inputs, respell = (text) => text) =>
    record(`witness: ${name} equals circom's`, async () => {
      const expected = await circuit.calculator.calculateWTNSBin(JSON.parse(toJson(inputs)));
      assert.ok((await witnessOf(circuit, respell(toJson(inputs)))).equals(expected), "they differ");
    });
  const refuse = (name, circuit, inputs, message) =>
    record(`witness: ${name}`, async () => {
      await assert.rejects(circuit.calculator.calculateWTNSBin(JSON.parse(toJson(inputs))));
      await assert.rejects(witnessOf(circuit, toJson(inputs)), ({ code, stderr }) => {
        assert.match(stderr, message);
        assert.doesNotMatch(stderr, /\d{20}/, "it quotes a value");
        return code === 1;
      });
    });

  const [sha256, poseidon, eddsa, operators] = await Promise.all(
    ["sha256", "poseidon5", "eddsa", "operators"].map((name) => open(name)),
  );
  for (const depth of SEMAPHORE_DEPTHS)
    await compare(`Semaphore ${depth}`, await open("poseidon5", semaphoreFile(depth, "wasm")), semaphoreInputs(depth));
  await compare("Sha256", sha256, sha256Inputs());
  await compare("Poseidon", poseidon, { inputs: Array.from({ length: 5 }, randomNumber) });
  const signed = await signature(poseidon);
  await compare("EdDSA", eddsa, signed);
  await compare("EdDSA from bare integers", eddsa, signed, (text) => text.replace(/"(\d+)"/g, "$1"));
  await refuse("a false signature fails", eddsa, { ...signed, M: signed.M + 1n }, /ForceEqualIfEnabled\w*, line \d+/);

  const inputs = operatorInputs(R);
  await compare("every operator, and buses", operators, inputs);
  await compare("every operator on BLS12-381", await open("operators", undefined, "bls12381"), operatorInputs(BLS_R));
  await compare("a bus as a flat list", operators, { ...inputs, origin: [4, 5] });
  await refuse("an assertion gives its line", operators, { ...inputs, tag: 13 }, /Operators\w*, line 39/);
  await refuse("an unknown field is named", operators, { ...inputs, origin: { x: 1, z: 2 } }, /"origin\.z"/);
  await refuse("a wrong length is named", operators, { ...inputs, values: [1] }, /"values" has 1 value, but .* 288/);
  await refuse("a missing signal is placed", operators, { ...inputs, values: undefined }, /288 values .* after "tag"/);
}

module.exports = { checkWitnesses, circom, open, sha256Inputs };
