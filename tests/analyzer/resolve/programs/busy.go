// Spends its time in a goroutine, in a leaf function that has no frame.
package main

var sink uint64

//go:noinline
func leaf() {
	for step := uint64(0); step < 1000000; step++ {
		sink = sink*31 + step
	}
}

//go:noinline
func middle(done chan bool) {
	for round := 0; round < 100; round++ {
		leaf()
	}
	done <- true
}

func main() {
	done := make(chan bool)
	go middle(done)
	<-done
}
