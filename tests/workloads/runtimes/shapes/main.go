// usage: shapes SECONDS. A line that a test looks for ends in a word of its own.
package main

import (
	"context"
	"os"
	"runtime/pprof"
	"strconv"
	"syscall"
)

var sink int
var kept [][]byte
var extraSteps []func()

//go:noinline
func leaf(rounds int) {
	for i := 0; i < rounds; i++ { sink = (sink*31 + i) % 1021 } // hot
}

func three_parts() {
	leaf(300000) // call
}

func one_part() {
	leaf(100000)
}

// Large blocks come from the heap by way of the system's stack.
//
//go:noinline
func allocate() {
	for i := 0; i < 100; i++ {
		kept = append(kept[:0], make([]byte, 40000))
	}
}

//go:noinline
func split(context.Context) {
	three_parts()
	one_part()
}

func main() {
	seconds, _ := strconv.ParseFloat(os.Args[1], 64)
	for usage := (syscall.Rusage{}); float64(usage.Utime.Nano()) < seconds*1e9; syscall.Getrusage(0, &usage) {
		pprof.Do(context.Background(), pprof.Labels("tenant", "acme", "route", "/größe"), split)
		allocate()
		for _, step := range extraSteps {
			step()
		}
	}
}
