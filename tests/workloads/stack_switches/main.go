// Works on each kind of stack that the Go runtime switches to, for the same CPU time on each.
// With an argument it only waits, in C.
package main

/*
void spin_in_c(long milliseconds);
void wait_in_c(void);
void call_back(int depth);
void call_back_from_thread(void);
*/
import "C"

import (
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"
)

var sink uint64
var kept []byte

func cpuTime() time.Duration {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

//go:noinline
func repeat(work func()) {
	for end := cpuTime() + 80*time.Millisecond; cpuTime() < end; {
		work()
	}
}

//go:noinline
func crunch() {
	for step := uint64(0); step < 1000000; step++ {
		sink = sink*31 + step
	}
}

//go:noinline
func callC() { C.spin_in_c(5) }

//go:noinline
func callThroughC() { C.call_back(1) }

//go:noinline
func callFromThread() { C.call_back_from_thread() }

//export calledBack
func calledBack(depth C.int) {
	if depth > 0 {
		C.call_back(depth - 1)
		return
	}
	crunch()
	C.spin_in_c(1)
}

//go:noinline
func readClock() {
	for step := 0; step < 10000; step++ {
		sink += uint64(time.Now().UnixNano())
	}
}

//go:noinline
func readStatistics() {
	var statistics runtime.MemStats
	for step := 0; step < 20; step++ {
		runtime.ReadMemStats(&statistics)
	}
}

//go:noinline
func descend(depth int) int {
	var room [32]int
	if depth == 0 {
		return 0
	}
	room[depth%32] = descend(depth - 1)
	return room[sink%32]
}

//go:noinline
func growStack() {
	done := make(chan int)
	go func() { done <- descend(400) }()
	<-done
}

//go:noinline
func signalSelf() {
	for step := 0; step < 100; step++ {
		syscall.Tgkill(os.Getpid(), syscall.Gettid(), syscall.SIGUSR1)
	}
}

//go:noinline
func collectGarbage() {
	kept = make([]byte, 1<<20)
	runtime.GC()
}

func main() {
	if len(os.Args) > 1 {
		C.wait_in_c()
		return
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGUSR1)
	for _, work := range []func(){
		callC, callThroughC, callFromThread, readClock, readStatistics, growStack, signalSelf, collectGarbage,
	} {
		repeat(work)
	}
}
