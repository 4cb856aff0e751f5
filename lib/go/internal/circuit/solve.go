package circuit

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/consensys/gnark/backend"
	"github.com/consensys/gnark/backend/witness"
	"github.com/consensys/gnark/constraint/solver"
	"github.com/consensys/gnark/frontend/cs"
)

// A Committer sets two points: the circuit's Pedersen commitment number index to the values, and its proof of
// knowledge.
type Committer func(commitment, knowledge []byte, index int, values []byte) error

// Solve runs gnark's solver. Wipe the solution once it is used.
func (c *Circuit) Solve(ctx context.Context, commit Committer, full witness.Witness,
	options []backend.ProverOption) (*Solution, error) {
	config, err := backend.NewProverConfig(options...)
	if err != nil {
		return nil, fmt.Errorf("zkrig: a prover option: %w", err)
	}
	if err := c.checkWitness(full); err != nil {
		return nil, err
	}
	commitments := newCommitments(c, commit, config.HashToFieldFn)
	solved, err := c.runSolver(ctx, full, slices.Concat(config.SolverOpts, []solver.Option{
		solver.OverrideHint(solver.GetHintID(cs.Bsb22CommitmentComputePlaceholder), commitments.hint),
		stopAtHints(ctx),
	}))
	if err != nil {
		return nil, err
	}

	s := &Solution{circuit: c, customHash: config.HashToFieldFn, Commitments: commitments.points,
		Hashes: commitments.hashes}
	var products []byte
	s.Wires, s.A, s.B, products = c.curve.vectorsOf(solved)
	clear(products)
	if s.knowledge, err = commitments.foldKnowledge(); err != nil {
		s.Wipe()
		return nil, err
	}
	return s, nil
}

// gnark's solver panics on another curve's witness.
func (c *Circuit) checkWitness(full witness.Witness) error {
	if full == nil {
		return errors.New("zkrig: the witness is nil")
	}
	length, isOfCurve := c.curve.lengthOf(full.Vector())
	if !isOfCurve {
		return fmt.Errorf("zkrig: the witness is of another field than the circuit's, which is %s's: "+
			"give frontend.NewWitness the same field as frontend.Compile", nameOf(c.curve.id))
	}
	if public, secret := c.publicInputs(), c.system.GetNbSecretVariables(); length != public+secret {
		return fmt.Errorf("zkrig: the witness has %d values, expected the circuit's %d public and %d secret inputs",
			length, public, secret)
	}
	return nil
}

func (c *Circuit) runSolver(ctx context.Context, full witness.Witness, options []solver.Option) (any, error) {
	if c.solving != nil {
		select {
		case c.solving <- struct{}{}:
			defer func() { <-c.solving }()
		case <-ctx.Done():
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	solved, err := c.system.Solve(full, options...)
	if err != nil && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return solved, err
}

// stopAtHints makes hints fail once the context has ended, which is the only way to stop gnark's solver.
func stopAtHints(ctx context.Context) solver.Option {
	return func(config *solver.Config) error {
		if ctx.Done() == nil {
			return nil
		}
		for id, hint := range config.HintFunctions {
			if hasShortcut(hint) {
				continue
			}
			config.HintFunctions[id] = func(field *big.Int, inputs, outputs []*big.Int) error {
				if err := ctx.Err(); err != nil {
					return err
				}
				return hint(field, inputs, outputs)
			}
		}
		return nil
	}
}

// gnark 0.16 knows some hints of these packages by their functions' names, and runs quicker code in their place.
// Wrapping them would lose that.
func hasShortcut(hint solver.Hint) bool {
	name, isStandard := strings.CutPrefix(solver.GetHintName(hint), "github.com/consensys/gnark/std/")
	path, _, _ := strings.Cut(name, ".")
	return isStandard && (path == "math/bits" || path == "rangecheck" || path == "internal/logderivarg")
}
