package main

import (
	"io"
	"math/big"

	"github.com/consensys/gnark-crypto/ecc"
	"github.com/consensys/gnark/backend"
	bls "github.com/consensys/gnark/backend/groth16/bls12-381"
	bn "github.com/consensys/gnark/backend/groth16/bn254"
	"github.com/consensys/gnark/backend/witness"
	"github.com/consensys/gnark/constraint"

	"zkrig"
)

type stored interface {
	io.WriterTo
	io.ReaderFrom
	WriteRawTo(io.Writer) (int64, error)
}

type provingKey interface {
	zkrig.ProvingKey
	stored
	ReadDump(io.Reader) error
}

type verifyingKey interface {
	zkrig.VerifyingKey
	stored
}

// A curve does what gnark's package groth16 does, which would have all of gnark's curves compiled.
type curve struct {
	name   string
	field  *big.Int
	blanks func() (provingKey, verifyingKey, zkrig.Proof)
	setup  func(constraint.ConstraintSystem, provingKey, verifyingKey) error
	prove  func(constraint.ConstraintSystem, provingKey, witness.Witness) (zkrig.Proof, error)
	verify func(zkrig.Proof, verifyingKey, witness.Witness, ...backend.VerifierOption) error
}

var curves = []*curve{
	newCurve("bn254", ecc.BN254, bn.Setup, bn.Prove, bn.Verify),
	newCurve("bls12-381", ecc.BLS12_381, bls.Setup, bls.Prove, bls.Verify),
}

func newCurve[CS, PK, VK, P, V any](name string, id ecc.ID,
	setup func(CS, *PK, *VK) error,
	prove func(CS, *PK, witness.Witness, ...backend.ProverOption) (*P, error),
	verify func(*P, *VK, V, ...backend.VerifierOption) error,
) *curve {
	return &curve{
		name:  name,
		field: id.ScalarField(),
		blanks: func() (provingKey, verifyingKey, zkrig.Proof) {
			return any(new(PK)).(provingKey), any(new(VK)).(verifyingKey), any(new(P)).(zkrig.Proof)
		},
		setup: func(system constraint.ConstraintSystem, pk provingKey, vk verifyingKey) error {
			return setup(system.(CS), any(pk).(*PK), any(vk).(*VK))
		},
		prove: func(system constraint.ConstraintSystem, pk provingKey, full witness.Witness) (zkrig.Proof, error) {
			proof, err := prove(system.(CS), any(pk).(*PK), full)
			return any(proof).(zkrig.Proof), err
		},
		verify: func(proof zkrig.Proof, vk verifyingKey, public witness.Witness, options ...backend.VerifierOption) error {
			return verify(any(proof).(*P), any(vk).(*VK), public.Vector().(V), options...)
		},
	}
}

func curveNamed(name string) *curve {
	for _, c := range curves {
		if c.name == name {
			return c
		}
	}
	fail("the curve is %q, expected bn254 or bls12-381", name)
	return nil
}
