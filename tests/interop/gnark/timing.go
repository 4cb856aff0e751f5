//go:build cgo

package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"time"

	"github.com/consensys/gnark/backend/witness"

	"zkrig"
	"zkrig/local"
	"zkrig/pool"
)

func init() {
	// Prints {"best_seconds": S} for whole calls of Prove, which include solving. A warm one has the key in memory,
	// and a cold one starts from its dump. The pool is at ZKRIG_POOL.
	commands["time FOLDER CURVE LOG_N ours|theirs|pool warm|cold SECONDS"] = func(arguments []string) {
		s, dump := curveNamed(arguments[1]).denseIn(arguments[0], must(strconv.Atoi(arguments[2])))
		side, cold := arguments[3], arguments[4] == "cold"
		prove := func(full witness.Witness) (zkrig.Proof, error) {
			prove, release := s.open(side, dump, true)
			defer release()
			return prove(full)
		}
		if !cold {
			prove, _ = s.open(side, dump, false)
		}
		fmt.Printf("{\"best_seconds\":%g}\n", s.fastest(prove, must(time.ParseDuration(arguments[5]+"s"))).Seconds())
	}
}

type proveFunc = func(witness.Witness) (zkrig.Proof, error)

// open gives one side's way to prove. Cold, we leave the dump for the library to read.
func (s *sample) open(side, dump string, cold bool) (prove proveFunc, release func()) {
	if side != "ours" || !cold {
		s.pk, _, _ = s.blanks()
		load(dump, s.pk.ReadDump)
	}
	var prover zkrig.Prover
	switch side {
	case "theirs":
		return func(full witness.Witness) (zkrig.Proof, error) { return s.prove(s.system, s.pk, full) }, func() {}
	case "pool":
		prover = must(through(pool.Options{URL: os.Getenv("ZKRIG_POOL")})(s))
	default:
		engine := must(local.NewEngine(local.Options{}))
		defer engine.Close()
		if cold {
			prover = must(engine.OpenProver(s.system, dump, s.vk))
		} else {
			prover = must(on(engine)(s))
		}
	}
	prove = func(full witness.Witness) (zkrig.Proof, error) { return prover.Prove(context.Background(), full) }
	return prove, func() { check(prover.Close()) }
}

// denseIn gives the dense circuit with its verifying key, and the path of its dump. Both keys are kept in the folder.
func (c *curve) denseIn(folder string, logRows int) (s *sample, dump string) {
	s = c.compile(fmt.Sprint(logRows), &dense{rows: 1 << logRows})
	dump, vk := filepath.Join(folder, s.name+".dump"), filepath.Join(folder, s.name+".vk")
	if _, err := os.Stat(dump); err == nil {
		load(vk, uncounted(s.vk.ReadFrom))
		return s, dump
	}
	check(c.setup(s.system, s.pk, s.vk))
	save(vk, uncounted(s.vk.WriteTo))
	save(dump, s.pk.WriteDump)
	return s, dump
}

// fastest proves for the given time, and at least twice so that one run is warm.
func (s *sample) fastest(prove proveFunc, duration time.Duration) time.Duration {
	best := time.Duration(math.MaxInt64)
	deadline := time.Now().Add(duration)
	for n := 0; n < 2 || time.Now().Before(deadline); n++ {
		full := s.witness(n)
		runtime.GC()
		start := time.Now()
		proof := must(prove(full))
		best = min(best, time.Since(start))
		s.judge(proof, n)
	}
	return best
}
