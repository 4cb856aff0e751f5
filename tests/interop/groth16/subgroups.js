// Proofs on BLS12-381 that have a point of the curve outside its subgroup, made with snarkjs's arithmetic.
"use strict";

const assert = require("node:assert/strict");
const snarkjs = require("snarkjs");

// The first point whose x is a small integer, times r. Only its part outside the subgroup is left.
function torsion(curve, group) {
  const { F } = group;
  for (let x = F.zero; ; x = F.add(x, F.one)) {
    const square = F.add(F.mul(F.square(x), x), group.b);
    if (F.isSquare(square)) return group.timesScalar(new Uint8Array([...x, ...F.sqrt(square)]), curve.r);
  }
}

const mapDeep = (value, change) => (Array.isArray(value) ? value.map((item) => mapDeep(item, change)) : change(value));

// In G1 the pairing does not see such a part, so nothing but a subgroup test refuses the proof.
async function withTorsion(proof, member) {
  const curve = await snarkjs.curves.getCurveFromName("bls12381");
  const group = member === "pi_b" ? curve.G2 : curve.G1;
  const moved = group.toAffine(group.add(group.fromObject(mapDeep(proof[member], BigInt)), torsion(curve, group)));
  assert.ok(group.isValid(moved), "the point is not on its curve");
  return { ...proof, [member]: mapDeep(group.toObject(moved), String) };
}

module.exports = { withTorsion };
