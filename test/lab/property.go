package lab

import (
	"flag"
	"testing"

	"pgregory.net/rapid"
)

// Property checks a property on the same random cases in every run, unless -rapid.seed is given.
func Property(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		_ = flag.Set("rapid.seed", "1")
	}
	_ = flag.Set("rapid.nofailfile", "true")
	rapid.Check(t, property)
}

// Joined makes texts of some pieces.
func Joined(pieces ...string) *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) (text string) {
		for _, piece := range rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 40).Draw(t, "pieces") {
			text += piece
		}
		return text
	})
}

// Cut cuts a text into chunks, anywhere.
func Cut(t *rapid.T, text string) (chunks [][]byte) {
	for text != "" {
		n := rapid.IntRange(1, len(text)).Draw(t, "chunk")
		chunks, text = append(chunks, []byte(text[:n])), text[n:]
	}
	return chunks
}
