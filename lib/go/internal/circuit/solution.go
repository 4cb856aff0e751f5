package circuit

import (
	"cmp"
	"fmt"
	"hash"
)

// A Solution has all that a prover needs of one witness. The vectors are the solver's own memory.
type Solution struct {
	Wires, A, B []byte // elements
	Commitments []byte // points
	Hashes      []byte // elements: the commitments' wires

	knowledge  []byte // one point
	circuit    *Circuit
	customHash hash.Hash // or nil
}

// Wipe clears the secrets.
func (s *Solution) Wipe() {
	clear(s.Wires)
	clear(s.A)
	clear(s.B)
}

// NewPoints gives room for a proof's A in G1, B in G2 and C in G1.
func (s *Solution) NewPoints() []byte {
	return aligned(4 * s.circuit.curve.pointSize)
}

func split(points []byte) (a, b, c []byte) {
	quarter := len(points) / 4
	return points[:quarter], points[quarter : 3*quarter], points[3*quarter:]
}

// Proof joins the solution's commitments to those three points.
func (s *Solution) Proof(points []byte) Proof {
	a, b, c := split(points)
	return s.circuit.curve.proofOf(a, b, c, s.Commitments, s.knowledge)
}

// ReadProof takes the three points from an untrusted proof, as Proof.WriteTo writes it. The rest is known already,
// and gnark's reader would allocate as many commitments as the bytes announce.
func (s *Solution) ReadProof(encoded []byte) (Proof, error) {
	curve, points := s.circuit.curve, s.NewPoints()
	if wanted := (len(points)+len(s.Commitments)+len(s.knowledge))/2 + 4; len(encoded) != wanted {
		return nil, fmt.Errorf("it has %d bytes, expected %d", len(encoded), wanted)
	}
	a, b, c := split(points)
	encodedA, encodedB, encodedC := split(encoded[:len(points)/2])
	if err := cmp.Or(curve.readG1(a, encodedA), curve.readG2(b, encodedB), curve.readG1(c, encodedC)); err != nil {
		return nil, err
	}
	return s.Proof(points), nil
}

// Verify runs gnark's verifier, for the solution's own public inputs.
func (s *Solution) Verify(proof Proof) error {
	c := s.circuit
	hashToField, release := c.commitmentHash(s.customHash)
	defer release()
	return c.curve.verify(proof, c.vk, s.Wires[ElementSize:][:c.publicInputs()*ElementSize], hashToField)
}
