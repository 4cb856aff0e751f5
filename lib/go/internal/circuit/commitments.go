package circuit

import (
	"hash"
	"math/big"
	"sync"

	"github.com/consensys/gnark/constraint"
)

const foldingTag = "G16-BSB22"

// A prover option holds one hash.Hash, and callers give the same option to proofs that run at once.
var customHashing sync.Mutex

// commitments are those of one run of the solver. Each is made by its own call of hint.
type commitments struct {
	circuit    *Circuit
	commit     Committer
	customHash hash.Hash // or nil

	points, knowledge []byte // a point for each
	hashes            []byte // an element for each
	transcript        []byte // the same, as big-endian integers
}

func newCommitments(c *Circuit, commit Committer, customHash hash.Hash) *commitments {
	count, pointSize := len(c.commitments), c.curve.pointSize
	return &commitments{
		circuit: c, commit: commit, customHash: customHash,
		points: aligned(count * pointSize), knowledge: aligned(count * pointSize),
		hashes: aligned(count * ElementSize), transcript: make([]byte, count*ElementSize),
	}
}

func item(array []byte, index, size int) []byte {
	return array[index*size:][:size]
}

// hint takes a commitment's number, the public values that it binds and the private ones, and gives its wire.
func (m *commitments) hint(field *big.Int, inputs, outputs []*big.Int) error {
	curve, index := m.circuit.curve, int(inputs[0].Int64())
	bound := len(m.circuit.commitments[index].PublicAndCommitmentCommitted)
	public, private := inputs[1:][:bound], inputs[1+bound:]

	values := aligned(len(private) * ElementSize)
	defer clear(values)
	for i, value := range private {
		curve.setElement(item(values, i, ElementSize), value)
	}
	point := item(m.points, index, curve.pointSize)
	if err := m.commit(point, item(m.knowledge, index, curve.pointSize), index, values); err != nil {
		return err
	}

	hashToField, release := m.circuit.commitmentHash(m.customHash)
	defer release()
	wire := digest(hashToField, constraint.SerializeCommitment(curve.marshalG1(point), public, ElementSize))
	outputs[0].Mod(wire, field)
	curve.setElement(item(m.hashes, index, ElementSize), outputs[0])
	outputs[0].FillBytes(item(m.transcript, index, ElementSize))
	return nil
}

// foldKnowledge gives the one proof of knowledge that a proof carries.
func (m *commitments) foldKnowledge() ([]byte, error) {
	curve := m.circuit.curve
	folded := aligned(curve.pointSize)
	if len(m.knowledge) == 0 {
		return folded, nil
	}
	challenge := aligned(ElementSize)
	curve.setElement(challenge, digest(curve.newHash([]byte(foldingTag)), m.transcript))
	return folded, curve.fold(folded, m.knowledge, challenge)
}

// commitmentHash gives the custom hash, or else gnark's default. It is the caller's alone until release.
func (c *Circuit) commitmentHash(custom hash.Hash) (h hash.Hash, release func()) {
	if custom == nil {
		return c.curve.newHash([]byte(constraint.CommitmentDst)), func() {}
	}
	customHashing.Lock()
	return custom, customHashing.Unlock
}

// digest reads at most an element's worth of the hash, as gnark's verifier does.
func digest(h hash.Hash, message []byte) *big.Int {
	defer h.Reset()
	h.Write(message)
	return new(big.Int).SetBytes(h.Sum(nil)[:min(h.Size(), ElementSize)])
}
