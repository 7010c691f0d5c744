package text

import "testing"

var auditSteps, setUpSteps, sink = 0, 0, 0

//go:noinline
func parse(steps int) (state int) {
	for ; steps > 0; steps-- {
		state = state*77771 + state>>7 + 1
	}
	return
}

//go:noinline
func audit(steps int) (state int) {
	for ; steps > 0; steps-- {
		state = state*77773 + state>>7 + 1
	}
	return
}

func BenchmarkParse(b *testing.B) {
	b.Run("size-16", func(b *testing.B) {
		for i := 0; i < b.N; i++ {
			sink = parse(10000) + audit(auditSteps)
		}
	})
	b.Run("size-160 (cached)", func(b *testing.B) {
		sink = audit(setUpSteps)
		b.ResetTimer()
		for i := 0; i < b.N; i++ {
			sink = parse(10000)
		}
	})
}
