package main

import (
	"bytes"
	"math/big"

	"github.com/consensys/gnark-crypto/ecc"
	curve "github.com/consensys/gnark-crypto/ecc/bls12-381"
	"github.com/consensys/gnark-crypto/ecc/bls12-381/fr"
	blst "github.com/supranational/blst/bindings/go"
)

// termsBLS12381 gives distinct points of G1, uniform scalars, and their sum, from the points' known logarithms.
func termsBLS12381(n int) (points []curve.G1Affine, scalars fr.Vector, sum curve.G1Affine) {
	_, _, generator, _ := curve.Generators()
	scalars, logs := make(fr.Vector, n), make(fr.Vector, n)
	scalars.MustSetRandom()
	logs.MustSetRandom()
	log := scalars.InnerProduct(logs)
	sum.ScalarMultiplication(&generator, log.BigInt(new(big.Int)))
	return curve.BatchScalarMultiplicationG1(&generator, logs), scalars, sum
}

func msmBLS12381(n int) task {
	points, scalars, want := termsBLS12381(n)
	var got curve.G1Affine
	return task{
		reset:   func() { got.SetInfinity() },
		run:     func() { must(got.MultiExp(points, scalars, ecc.MultiExpConfig{NbTasks: 1})) },
		correct: func() bool { return got.Equal(&want) },
	}
}

// msmBlst is the same sum by blst, which takes its scalars as plain integers.
func msmBlst(n int) task {
	terms, scalars, sum := termsBLS12381(n)
	points, integers := make(blst.P1Affines, n), make([]byte, n*fr.Bytes)
	for i := range points {
		raw := terms[i].RawBytes()
		points[i].Deserialize(raw[:])
		fr.LittleEndian.PutElement((*[fr.Bytes]byte)(integers[i*fr.Bytes:]), scalars[i])
	}
	blst.SetMaxProcs(1)
	want, got := sum.RawBytes(), new(blst.P1)
	return task{
		reset:   func() { got = new(blst.P1) },
		run:     func() { got = points.Mult(integers, fr.Bits) },
		correct: func() bool { return bytes.Equal(got.Serialize(), want[:]) },
	}
}
