//go:build cgo

package main

import (
	"context"
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"slices"

	bn "github.com/consensys/gnark/backend/groth16/bn254"
	"github.com/consensys/gnark/frontend"
	"github.com/consensys/gnark/frontend/cs/r1cs"

	"zkrig/local"
)

const (
	period  = 61 // a prime, so that a piece of the key in the wrong place is unlikely to pass
	repeats = 2200
	budget  = 32 << 20
)

func init() {
	commands["stream FOLDER"] = func(arguments []string) { checkStreaming(filepath.Join(arguments[0], "wide.dump")) }
}

// A wide circuit squares sums of its inputs. Inputs that are a period apart have the same points in the key, so a
// large key needs no large setup, which would take longer than all the other checks.
type wide struct {
	X     frontend.Variable `gnark:",public"`
	Terms []frontend.Variable
}

func (c *wide) Define(api frontend.API) error {
	for row := range period {
		var terms []frontend.Variable
		for i := row; i < len(c.Terms); i += period {
			terms = append(terms, c.Terms[i])
		}
		sum := api.Add(0, 0, terms...)
		api.Mul(api.Add(sum, c.X), sum)
	}
	return nil
}

// widen repeats the period of items that starts at the index.
func widen[T any](list *[]T, index int) {
	*list = slices.Insert(*list, index, slices.Repeat((*list)[index:][:period], repeats-1)...)
}

func checkStreaming(path string) {
	s := curves[0].sample("wide", &wide{Terms: make([]frontend.Variable, period)})
	pk := s.pk.(*bn.ProvingKey)
	// The wires begin with 1 and X. Of those two, only X is in A, and neither is in B or K.
	widen(&pk.InfinityA, 2)
	widen(&pk.InfinityB, 2)
	widen(&pk.G1.A, 1)
	widen(&pk.G1.B, 0)
	widen(&pk.G2.B, 0)
	widen(&pk.G1.K, 0)
	save(path, pk.WriteDump)
	size := must(os.Stat(path)).Size()
	if size <= budget {
		fail("the dump has %d bytes, which is within the budget of %d", size, budget)
	}

	circuit := &wide{Terms: make([]frontend.Variable, period*repeats)}
	system := must(frontend.Compile(s.field, r1cs.NewBuilder, circuit, frontend.WithCompressThreshold(0)))
	assigned, value := &wide{X: 7}, big.NewInt(3)
	for range circuit.Terms {
		value = new(big.Int).Mul(value, big.NewInt(1e18+3))
		value.Mod(value, s.field)
		assigned.Terms = append(assigned.Terms, value)
	}
	full := must(frontend.NewWitness(assigned, s.field))

	engine := must(local.NewEngine(local.Options{MaxMemory: budget}))
	prover := must(engine.OpenProver(system, path, s.vk))
	check(s.verify(must(prover.Prove(context.Background(), full)), s.vk, must(full.Public())))
	fmt.Printf("%d MiB within %d MiB\n", size>>20, budget>>20)
}
