package main

import (
	"math/big"

	"github.com/consensys/gnark-crypto/ecc"
	curve "github.com/consensys/gnark-crypto/ecc/bls12-377"
	"github.com/consensys/gnark-crypto/ecc/bls12-377/fr"
	"github.com/consensys/gnark-crypto/ecc/bls12-377/fr/fft"
)

func uniformBLS12377(n int) fr.Vector {
	values := make(fr.Vector, n)
	values.MustSetRandom()
	return values
}

// msmBLS12377 is a G1 MSM of uniform scalars and distinct points, whose known logarithms give the answer.
func msmBLS12377(n int) task {
	_, _, generator, _ := curve.Generators()
	scalars, logs := uniformBLS12377(n), uniformBLS12377(n)
	points := curve.BatchScalarMultiplicationG1(&generator, logs)

	var want, got curve.G1Affine
	log := scalars.InnerProduct(logs)
	want.ScalarMultiplication(&generator, log.BigInt(new(big.Int)))
	return task{
		reset:   func() { got.SetInfinity() },
		run:     func() { must(got.MultiExp(points, scalars, ecc.MultiExpConfig{NbTasks: 1})) },
		correct: func() bool { return got.Equal(&want) },
	}
}

// nttBLS12377 is an in-place forward FFT with precomputed twiddles: natural order in, bit-reversed out.
func nttBLS12377(n int) task {
	domain := fft.NewDomain(uint64(n))
	coefficients, values := uniformBLS12377(n), make(fr.Vector, n)

	// The value at the domain's generator has index 1, which reversed is n/2.
	var want fr.Element
	for i := n - 1; i >= 0; i-- {
		want.Mul(&want, &domain.Generator).Add(&want, &coefficients[i])
	}
	return task{
		reset:   func() { copy(values, coefficients) },
		run:     func() { domain.FFT(values, fft.DIF, fft.WithNbTasks(1)) },
		correct: func() bool { return values[n/2].Equal(&want) },
	}
}
