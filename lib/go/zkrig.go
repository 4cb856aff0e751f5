// Package zkrig has what is common to the ways of making gnark's Groth16 proofs with zkrig, on BN254 and
// BLS12-381. Package [zkrig/local] proves on this machine's devices, and package [zkrig/pool] through a pool.
// This one writes the files that "zkrig prove" and "zkrig submit" take.
package zkrig

import (
	"context"
	"io"

	"github.com/consensys/gnark/backend"
	"github.com/consensys/gnark/backend/witness"
	"github.com/consensys/gnark/constraint"

	"zkrig/internal/circuit"
)

// These stand for the interfaces of gnark's package groth16, which would bring in all of gnark's curves. The
// values in them are gnark's own.
type (
	// A Proof can be assigned to a groth16.Proof.
	Proof = circuit.Proof
	// A ProvingKey is any groth16.ProvingKey.
	ProvingKey = circuit.ProvingKey
	// A VerifyingKey is any groth16.VerifyingKey.
	VerifyingKey = circuit.VerifyingKey
)

// A Prover proves one circuit, and may be used from many goroutines at once.
type Prover interface {
	// Prove takes the place of groth16.Prove. The proof has been verified. If the context ends first, the error
	// wraps the context's.
	Prove(ctx context.Context, full witness.Witness, options ...backend.ProverOption) (Proof, error)
	io.Closer
}

// WriteKey writes the proving key as a dump, behind what a prover needs to know of the other two.
func WriteKey(w io.Writer, system constraint.ConstraintSystem, pk ProvingKey, vk VerifyingKey) error {
	c, err := circuit.NewWithKey(system, pk, vk)
	if err != nil {
		return err
	}
	return c.WriteKey(w)
}

// WriteWitness solves the circuit, makes its commitments, and writes every wire's value. The commitments' masks
// are in it, so two proofs from one such file can be told to be of the same witness.
func WriteWitness(ctx context.Context, w io.Writer, system constraint.ConstraintSystem, pk ProvingKey,
	vk VerifyingKey, full witness.Witness, options ...backend.ProverOption) error {
	c, err := circuit.NewWithKey(system, pk, vk)
	if err != nil {
		return err
	}
	solution, err := c.Solve(ctx, c.Commit, full, options)
	if err != nil {
		return err
	}
	defer solution.Wipe()
	return solution.WriteWitness(w)
}
