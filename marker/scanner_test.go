package marker

import (
	"math/rand/v2"
	"strings"
	"testing"
)

const testNonce = "ABCDEFGHIJKLMNOP"

// scan feeds input in chunks whose sizes next gives, and shows each marker as <<payload>>.
func scan(input string, next func() int) string {
	var got strings.Builder
	s := NewScanner(testNonce)
	for input != "" {
		n := min(len(input), next())
		chunk := []byte(input[:n])
		input = input[n:]
		for {
			output, payload, rest, found := s.Scan(chunk)
			got.Write(output)
			if !found {
				break
			}
			got.WriteString("<<" + payload + ">>")
			chunk = rest
		}
	}
	got.Write(s.Flush())
	return got.String()
}

func whole() int { return 1 << 30 }

func TestScanner(t *testing.T) {
	const mark = "\x1e" + testNonce
	long := mark + strings.Repeat("x", maxPayload+1) + "\n"
	for input, want := range map[string]string{
		"out" + mark + "0 hB\nlater":         "out<<0 hB>>later",
		mark + "\n" + mark + "7\n":           "<<>><<7>>",
		"\x1e\x1e" + mark[:9] + mark + "1\n": "\x1e\x1e" + mark[:9] + "<<1>>",
		testNonce + "0\n":                    testNonce + "0\n",
		"\x1eABCDEFGHIJKLMNOQ0\n":            "\x1eABCDEFGHIJKLMNOQ0\n",
		"cut" + mark + "0":                   "cut" + mark + "0",
		long + mark + "2\n":                  long + "<<2>>",
	} {
		for _, size := range []int{1, 2, 7, 1000} {
			if got := scan(input, func() int { return size }); got != want {
				t.Errorf("%q in chunks of %d: got %q, want %q", input, size, got, want)
			}
		}
	}
}

func TestAnyChunkingGivesTheSameResult(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"\x1e", testNonce, "\x1e" + testNonce, testNonce[:5], "\n", "0 hB", "\x00\xff", strings.Repeat("y", 99)}
	for range 3000 {
		var input string
		for range rng.IntN(20) {
			input += pieces[rng.IntN(len(pieces))]
		}
		if got, want := scan(input, func() int { return 1 + rng.IntN(40) }), scan(input, whole); got != want {
			t.Fatalf("%q: in chunks %q, whole %q", input, got, want)
		}
	}
}

func FuzzScanner(f *testing.F) {
	f.Add("a\x1e"+testNonce+"0\nb\x1eABC", uint64(1))
	f.Fuzz(func(t *testing.T, input string, seed uint64) {
		rng := rand.New(rand.NewPCG(seed, 0))
		want := scan(input, whole)
		if got := scan(input, func() int { return 1 + rng.IntN(30) }); got != want {
			t.Fatalf("in chunks %q, whole %q", got, want)
		}
		if !strings.Contains(input, "\x1e"+testNonce) && want != input {
			t.Fatalf("output without a marker became %q", want)
		}
	})
}

func BenchmarkScanner(b *testing.B) {
	chunk := []byte(strings.Repeat("an ordinary line of output\n", 5000))
	s := NewScanner(testNonce)
	b.SetBytes(int64(len(chunk)))
	for b.Loop() {
		s.Scan(chunk)
	}
}
