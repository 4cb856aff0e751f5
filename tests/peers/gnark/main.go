// Times gnark-crypto or blst on one thread for scripts/compare, and prints {"best_seconds": S}.
//
// The collector is off while the clock runs, making the inputs is not timed, and every result is checked.
package main

import (
	"fmt"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"time"
)

// A task is one operation on fixed inputs. Only run is timed.
type task struct {
	reset   func()
	run     func()
	correct func() bool
}

// The names are those of zkrig bench, but for blst's MSM in BLS12-381's G1.
var workloads = map[string]func(n int) task{
	"msm-bls12-377":    msmBLS12377,
	"msm-bls12-381-g1": msmBLS12381,
	"msm-blst":         msmBlst,
	"msm-bn254-g1":     msmBN254G1,
	"msm-bn254-g2":     msmBN254G2,
	"ntt-bls12-377":    nttBLS12377,
	"ntt-bn254":        nttBN254,
}

func must[T any](value T, err error) T {
	if err != nil {
		fail(err.Error())
	}
	return value
}

func fail(message string) {
	fmt.Fprintln(os.Stderr, "gnark:", message)
	os.Exit(1)
}

// fastest repeats the task for the given time, and at least twice so that one run is warm.
func fastest(t task, duration time.Duration) time.Duration {
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(-1)
	best := time.Duration(math.MaxInt64)
	deadline := time.Now().Add(duration)
	for runs := 0; runs < 2 || time.Now().Before(deadline); runs++ {
		t.reset()
		runtime.GC()
		start := time.Now()
		t.run()
		best = min(best, time.Since(start))
		if !t.correct() {
			fail("wrong result")
		}
	}
	return best
}

func main() {
	if len(os.Args) != 4 || workloads[os.Args[1]] == nil {
		fail("usage: gnark WORKLOAD LOG_N SECONDS")
	}
	n := 1 << must(strconv.ParseUint(os.Args[2], 10, 5))
	duration := must(time.ParseDuration(os.Args[3] + "s"))
	best := fastest(workloads[os.Args[1]](n), duration)
	fmt.Printf("{\"best_seconds\":%g}\n", best.Seconds())
}
