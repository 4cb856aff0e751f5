package main

// #include <stdlib.h>
import "C"

// The simulated driver writes its counters in a destructor, which Go's own exit does not run.
func exitAsC() {
	C.exit(0)
}
