// Package circuit is the part of a Groth16 proof that stays in Go, whoever makes the rest: checking that a
// circuit's parts belong together, solving it, and hashing its commitments.
//
// Elements and points leave it as the bytes of gnark's own values, which are laid out as zkrig's are.
package circuit

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/consensys/gnark-crypto/ecc"
	"github.com/consensys/gnark/constraint"
)

// ElementSize is the bytes of a scalar, on both curves.
const ElementSize = 32

type Proof interface {
	CurveID() ecc.ID
	io.WriterTo
	io.ReaderFrom
	WriteRawTo(w io.Writer) (int64, error)
}

type ProvingKey interface {
	CurveID() ecc.ID
	WriteDump(w io.Writer) error
}

type VerifyingKey interface {
	CurveID() ecc.ID
	WriteRawTo(w io.Writer) (int64, error)
	NbPublicWitness() int
}

// A Shape is what a proving key shows of its circuit.
type Shape struct {
	Wires       int
	Domain      uint64
	Commitments int
}

func (s Shape) String() string {
	return fmt.Sprintf("%d wires, a domain of %d rows and %d commitments", s.Wires, s.Domain, s.Commitments)
}

// A Circuit may be solved from many goroutines at once.
type Circuit struct {
	RawVerifyingKey []byte
	CommittedWires  []uint32 // ascending: those privately committed to, and the commitments' own

	curve       *curve
	system      constraint.ConstraintSystem
	commitments constraint.Groth16Commitments
	vk          VerifyingKey
	pk          ProvingKey    // or nil
	bases       [][2][]byte   // those of pk
	solving     chan struct{} // held by the one solver that may run, or nil if any number may
}

// New is for a proving key that is not in Go's memory. Hold that to CheckCurve and CheckShape.
func New(system constraint.ConstraintSystem, vk VerifyingKey) (*Circuit, error) {
	if system == nil || vk == nil {
		return nil, errors.New("zkrig: the constraint system or the verifying key is nil")
	}
	curve, core, err := curveOf(system)
	if err != nil {
		return nil, err
	}
	commitments, isR1CS := system.GetCommitments().(constraint.Groth16Commitments)
	if !isR1CS || core.Type != constraint.SystemR1CS {
		return nil, errors.New("zkrig: the circuit is not an R1CS: compile it with r1cs.NewBuilder")
	}
	c := &Circuit{curve: curve, system: system, commitments: commitments, vk: vk}
	if err := c.takeVerifyingKey(); err != nil {
		return nil, err
	}
	for _, commitment := range commitments {
		for _, wire := range commitment.PrivateCommitted {
			c.CommittedWires = append(c.CommittedWires, uint32(wire))
		}
		c.CommittedWires = append(c.CommittedWires, uint32(commitment.CommitmentIndex))
	}
	slices.Sort(c.CommittedWires)
	if slices.ContainsFunc(core.Blueprints, isStateful) {
		c.solving = make(chan struct{}, 1)
	}
	return c, nil
}

// gnark's solver keeps a witness's lookup tables, and its GKR state, in the constraint system.
func isStateful(blueprint constraint.Blueprint) bool {
	_, is := blueprint.(constraint.BlueprintStateful[constraint.U64])
	return is
}

// NewWithKey also allows Commit and WriteKey.
func NewWithKey(system constraint.ConstraintSystem, pk ProvingKey, vk VerifyingKey) (*Circuit, error) {
	c, err := New(system, vk)
	if err != nil {
		return nil, err
	}
	if pk == nil {
		return nil, errors.New("zkrig: the proving key is nil")
	}
	if err := c.CheckCurve("proving key", pk.CurveID()); err != nil {
		return nil, err
	}
	parts := c.curve.partsOf(pk)
	if parts == nil {
		return nil, fmt.Errorf("zkrig: the proving key is a %T, expected one of gnark's package groth16", pk)
	}
	if err := c.CheckShape(Shape{parts.wires, parts.domain, len(parts.bases)}); err != nil {
		return nil, err
	}
	for i, commitment := range c.commitments {
		if found, wanted := len(parts.bases[i][0])/c.curve.pointSize, len(commitment.PrivateCommitted); found != wanted {
			return nil, fmt.Errorf("zkrig: the proving key is another circuit's: its commitment %d is to %d wires, "+
				"expected %d", i, found, wanted)
		}
	}
	c.pk, c.bases = pk, parts.bases
	return c, nil
}

// ForgetKey lets the collector have the proving key.
func (c *Circuit) ForgetKey() {
	c.pk, c.bases = nil, nil
}

func (c *Circuit) takeVerifyingKey() error {
	if err := c.CheckCurve("verifying key", c.vk.CurveID()); err != nil {
		return err
	}
	found, wanted := c.vk.NbPublicWitness(), c.publicInputs()+len(c.commitments)
	if found != wanted {
		return fmt.Errorf("zkrig: the verifying key is another circuit's: it has %d public inputs and "+
			"commitments, expected %d", found, wanted)
	}
	var raw bytes.Buffer
	_, err := c.vk.WriteRawTo(&raw)
	c.RawVerifyingKey = raw.Bytes()
	return err
}

// CheckCurve fails unless a key is for this circuit's curve.
func (c *Circuit) CheckCurve(what string, found ecc.ID) error {
	if found == c.curve.id {
		return nil
	}
	return fmt.Errorf("zkrig: the %s is for %s, and the circuit is compiled for %s", what, nameOf(found),
		nameOf(c.curve.id))
}

// CheckShape fails unless a proving key of that shape could be this circuit's. A ceremony's may have a larger
// domain than the circuit needs.
func (c *Circuit) CheckShape(found Shape) error {
	wanted := Shape{
		Wires: c.system.GetNbPublicVariables() + c.system.GetNbSecretVariables() +
			c.system.GetNbInternalVariables(),
		Domain:      ecc.NextPowerOfTwo(uint64(c.system.GetNbConstraints())),
		Commitments: len(c.commitments),
	}
	if found.Wires != wanted.Wires || found.Domain < wanted.Domain || found.Commitments != wanted.Commitments {
		return fmt.Errorf("zkrig: the proving key is another circuit's: it has %v, expected %v", found, wanted)
	}
	return nil
}

// gnark counts the constant 1 as a public variable.
func (c *Circuit) publicInputs() int {
	return c.system.GetNbPublicVariables() - 1
}

// Commit is a Committer that uses gnark's own arithmetic, on all cores where gnark's prover would take one.
func (c *Circuit) Commit(commitment, knowledge []byte, index int, values []byte) error {
	if err := c.curve.msm(commitment, c.bases[index][0], values); err != nil {
		return err
	}
	return c.curve.msm(knowledge, c.bases[index][1], values)
}
