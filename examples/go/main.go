// Proves a gnark circuit with zkrig, and verifies the proof with gnark.
//
// usage: go run . [POOL_URL]
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/consensys/gnark-crypto/ecc"
	"github.com/consensys/gnark/backend/groth16"
	"github.com/consensys/gnark/frontend"
	"github.com/consensys/gnark/frontend/cs/r1cs"
	"github.com/consensys/gnark/logger"
	"github.com/consensys/gnark/std/rangecheck"

	"zkrig"
	"zkrig/local"
	"zkrig/pool"
)

// factors shows that the prover knows two factors of 16 bits. Its range checks bring in a commitment.
type factors struct {
	Product frontend.Variable `gnark:",public"`
	P, Q    frontend.Variable
}

func (c *factors) Define(api frontend.API) error {
	checker := rangecheck.New(api)
	checker.Check(c.P, 16)
	checker.Check(c.Q, 16)
	api.AssertIsEqual(api.Mul(c.P, c.Q), c.Product)
	return nil
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	logger.Disable()
	ctx, field := context.Background(), ecc.BN254.ScalarField()
	system, err := frontend.Compile(field, r1cs.NewBuilder, &factors{})
	check(err)
	pk, vk, err := groth16.Setup(system)
	check(err)

	var prover zkrig.Prover
	if len(os.Args) > 1 {
		prover, err = pool.NewProver(ctx, pool.Options{URL: os.Args[1], Log: log.Printf}, system, pk, vk)
		check(err)
	} else {
		engine, err := local.NewEngine(local.Options{})
		check(err)
		defer engine.Close()
		prover, err = engine.NewProver(system, pk, vk)
		check(err)
	}
	defer prover.Close()

	witness, err := frontend.NewWitness(&factors{Product: 65519 * 65521, P: 65519, Q: 65521}, field)
	check(err)
	proof, err := prover.Prove(ctx, witness) // in place of groth16.Prove(system, pk, witness)
	check(err)

	public, err := witness.Public()
	check(err)
	check(groth16.Verify(proof, vk, public))
	fmt.Println("gnark verified the proof")
}
