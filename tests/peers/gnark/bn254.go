package main

import (
	"math/big"

	"github.com/consensys/gnark-crypto/ecc"
	curve "github.com/consensys/gnark-crypto/ecc/bn254"
	"github.com/consensys/gnark-crypto/ecc/bn254/fr"
	"github.com/consensys/gnark-crypto/ecc/bn254/fr/fft"
)

// affineBN254 is a pointer to an affine point of G1 or of G2.
type affineBN254[P any] interface {
	*P
	Add(a, b *P) *P
	Equal(other *P) bool
	MultiExp(points []P, scalars []fr.Element, config ecc.MultiExpConfig) (*P, error)
	ScalarMultiplicationBase(factor *big.Int) *P
	SetInfinity() *P
}

func uniformBN254(n int) fr.Vector {
	values := make(fr.Vector, n)
	values.MustSetRandom()
	return values
}

// msmBN254 is an MSM of uniform scalars and distinct points, whose known logarithms give the answer. As in
// zkrig bench, each point is a fixed step from the last.
func msmBN254[P any, Pointer affineBN254[P]](n int) task {
	pointOf := func(log fr.Element) (point P) {
		Pointer(&point).ScalarMultiplicationBase(log.BigInt(new(big.Int)))
		return point
	}
	scalars, logs, points := uniformBN254(n), uniformBN254(n), make([]P, n)
	stepLog := uniformBN254(1)[0]
	step := pointOf(stepLog)
	points[0] = pointOf(logs[0])
	for i := 1; i < n; i++ {
		logs[i].Add(&logs[i-1], &stepLog)
		Pointer(&points[i]).Add(&points[i-1], &step)
	}

	want, got := pointOf(scalars.InnerProduct(logs)), Pointer(new(P))
	return task{
		reset:   func() { got.SetInfinity() },
		run:     func() { must(got.MultiExp(points, scalars, ecc.MultiExpConfig{NbTasks: 1})) },
		correct: func() bool { return got.Equal(&want) },
	}
}

func msmBN254G1(n int) task { return msmBN254[curve.G1Affine](n) }
func msmBN254G2(n int) task { return msmBN254[curve.G2Affine](n) }

// nttBN254 is nttBLS12377 in the other field, whose types share nothing with it.
func nttBN254(n int) task {
	domain := fft.NewDomain(uint64(n))
	coefficients, values := uniformBN254(n), make(fr.Vector, n)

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
