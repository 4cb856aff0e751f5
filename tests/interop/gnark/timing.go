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
)

func init() {
	commands["setup FOLDER CURVE LOG_N"] = func(arguments []string) {
		curveNamed(arguments[1]).denseIn(arguments[0], must(strconv.Atoi(arguments[2])))
	}
	// Prints {"best_seconds": S} for whole calls of Prove, which include solving, with the key in memory.
	commands["time FOLDER CURVE LOG_N ours|theirs SECONDS"] = func(arguments []string) {
		s, path := curveNamed(arguments[1]).denseIn(arguments[0], must(strconv.Atoi(arguments[2])))
		load(path, s.pk.ReadDump)
		prove := func(full witness.Witness) (zkrig.Proof, error) { return s.prove(s.system, s.pk, full) }
		if arguments[3] == "ours" {
			prover := must(on(must(local.NewEngine(local.Options{Devices: "cpu"})))(s))
			prove = func(full witness.Witness) (zkrig.Proof, error) { return prover.Prove(context.Background(), full) }
		}
		fmt.Printf("{\"best_seconds\":%g}\n", s.fastest(prove, must(time.ParseDuration(arguments[4]+"s"))).Seconds())
	}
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
func (s *sample) fastest(prove func(witness.Witness) (zkrig.Proof, error), duration time.Duration) time.Duration {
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
