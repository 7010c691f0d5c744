// Works in a goroutine, under a few calls.
package main

var sink uint64

//go:noinline
func crunch() {
	for step := uint64(0); step < 150000000; step++ {
		sink = sink*31 + step
	}
}

//go:noinline
func worker(done chan bool) {
	crunch()
	done <- true
}

func main() {
	done := make(chan bool)
	go worker(done)
	<-done
}
