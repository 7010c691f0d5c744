// Writes Go's own CPU profile, with a label on each piece of work.
package main

import (
	"context"
	"os"
	"runtime/pprof"
)

var sink uint64

//go:noinline
func work(rounds int) {
	for round := 0; round < rounds; round++ {
		sink = sink*31 + uint64(round)
	}
}

func main() {
	file, err := os.Create(os.Args[1])
	if err != nil || pprof.StartCPUProfile(file) != nil {
		os.Exit(1)
	}
	defer pprof.StopCPUProfile()
	for route, rounds := range map[string]int{"/search": 600_000_000, "/search/all": 200_000_000} {
		pprof.Do(context.Background(), pprof.Labels("route", route), func(context.Context) { work(rounds) })
	}
}
