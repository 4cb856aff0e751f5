// Holds zkrig to unmodified gnark, for scripts/interop and scripts/compare. go.mod takes gnark 0.16, and
// gnark-0.14.mod the older release.
package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/consensys/gnark/logger"
)

// The keys are the commands' usage. A build without cgo lacks those that need libzkrig.
var commands = map[string]func(arguments []string){}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		fail("%v", err)
	}
}

func fail(format string, arguments ...any) {
	fmt.Fprintf(os.Stderr, "gnark-peer: "+format+"\n", arguments...)
	os.Exit(1)
}

// refused takes a call's results, and gives a function that fails unless its error has all the words.
func refused[T any](_ T, err error) func(words ...string) {
	return func(words ...string) {
		if err == nil || slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(err.Error(), w) }) {
			fail("expected an error with %q, found: %v", words, err)
		}
	}
}

func expectError(err, wanted error) {
	if !errors.Is(err, wanted) {
		fail("expected the error %q, found: %v", wanted, err)
	}
}

func main() {
	logger.Disable()
	for usage, run := range commands {
		if words := strings.Fields(usage); len(os.Args) == 1+len(words) && os.Args[1] == words[0] {
			run(os.Args[2:])
			return
		}
	}
	fail("expected one of:\n  %s", strings.Join(slices.Sorted(maps.Keys(commands)), "\n  "))
}
