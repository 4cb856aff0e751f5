package main

import (
	"context"
	"crypto/sha256"
	"crypto/sha512"
	"hash"
	"sync"
	"time"

	"github.com/consensys/gnark-crypto/ecc"
	"github.com/consensys/gnark/backend"
	"github.com/consensys/gnark/frontend"
	"github.com/consensys/gnark/frontend/cs/r1cs"

	"zkrig"
)

// A route makes provers. Both routes are held to the checks in this file.
type route func(*sample) (zkrig.Prover, error)

// judge has gnark verify a proof of the nth witness, and refuse it for the next one's public inputs.
func (s *sample) judge(proof zkrig.Proof, n int, options ...backend.VerifierOption) {
	if err := s.verify(proof, s.vk, must(s.witness(n).Public()), options...); err != nil {
		fail("gnark refuses our proof of %s: %v", s.name, err)
	}
	if s.verify(proof, s.vk, must(s.witness(n+1).Public()), options...) == nil {
		fail("gnark takes our proof of %s for other inputs", s.name)
	}
}

// proveOnce also closes the prover.
func (s *sample) proveOnce(prover zkrig.Prover) {
	s.judge(must(prover.Prove(context.Background(), s.witness(0))), 0)
	check(prover.Close())
}

func checkRoute(open route) {
	for i, c := range curves {
		samples := []*sample{c.chain(0), c.chain(1), c.chain(2), c.sample("short", &chain{}), c.roomy()}
		for _, s := range samples {
			s.proveOnce(must(open(s)))
		}
		checkHashes(open, samples[2])
		checkSolving(open, c.sample("tables", &tables{}))
		checkRefusals(open, samples[0], samples[1], curves[1-i].chain(0))
	}
}

func atOnce(count int, work func(n int)) {
	var running sync.WaitGroup
	running.Add(count)
	for n := range count {
		go func() {
			defer running.Done()
			work(n)
		}()
	}
	running.Wait()
}

// A slowHash gives other goroutines time to use it between a message and its sum.
type slowHash struct{ hash.Hash }

func (h slowHash) Sum(to []byte) []byte {
	time.Sleep(5 * time.Millisecond)
	return h.Hash.Sum(to)
}

// The hashes are shorter than an element, as long, and longer. Proofs that run at once share each.
func checkHashes(open route, s *sample) {
	prover := must(open(s))
	defer prover.Close()
	for _, newHash := range []func() hash.Hash{sha256.New224, sha256.New, sha512.New} {
		option := backend.WithProverHashToFieldFunction(slowHash{newHash()})
		atOnce(2, func(n int) {
			proof := must(prover.Prove(context.Background(), s.witness(n), option))
			s.judge(proof, n, backend.WithVerifierHashToFieldFunction(newHash()))
		})
	}
}

func checkSolving(open route, s *sample) {
	prover := must(open(s))
	defer prover.Close()
	refused(prover.Prove(context.Background(), s.witness(0)))("missing hint")

	// Solvers that overlapped would read each other's tables.
	pausing := backend.WithSolverOptions(withEcho(func() { time.Sleep(5 * time.Millisecond) }))
	atOnce(4, func(n int) { s.judge(must(prover.Prove(context.Background(), s.witness(n), pausing)), n) })

	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	hints := 0
	_, err := prover.Prove(ctx, s.witness(0), backend.WithSolverOptions(withEcho(func() { hints++; cancel() })))
	expectError(err, context.Canceled)
	if hints != 1 {
		fail("the hint ran %d times, though its first call ended the context", hints)
	}
}

func checkRefusals(open route, s, otherCircuit, otherCurve *sample) {
	with := func(change func(*sample)) *sample {
		changed := *s
		change(&changed)
		return &changed
	}
	refused(open(with(func(s *sample) { s.pk = otherCurve.pk })))("proving key is for", "BN254", "BLS12-381")
	refused(open(with(func(s *sample) { s.vk = otherCurve.vk })))("verifying key is for", "BN254", "BLS12-381")
	refused(open(with(func(s *sample) { s.pk = otherCircuit.pk })))("proving key is another circuit's")
	refused(open(with(func(s *sample) { s.vk = otherCircuit.vk })))("verifying key is another circuit's")
	unknown := must(frontend.Compile(ecc.BLS12_377.ScalarField(), r1cs.NewBuilder, &chain{steps: 1}))
	refused(open(with(func(s *sample) { s.system = unknown })))("BLS12-377", "expected BN254 or BLS12-381")

	ctx := context.Background()
	mixed, err := open(with(func(s *sample) { s.vk = s.chain(0).vk }))
	if err == nil {
		_, err = mixed.Prove(ctx, s.witness(0))
		check(mixed.Close())
	}
	refused(mixed, err)("setup")

	prover := must(open(s))
	refused(prover.Prove(ctx, otherCurve.witness(0)))("witness is of another field")
	refused(prover.Prove(ctx, must(s.witness(0).Public())))("witness has 2 values", "2 public and 2 secret")
	refused(prover.Prove(ctx, s.witnessOf(Inputs{X: 1, Y: 7, S: 2, T: 3})))("is not satisfied")
	s.proveOnce(prover)
}
