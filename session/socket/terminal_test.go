package socket

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"tandem/test/lab"
)

func TestFramesCarryBytesSizesAndTheEnd(t *testing.T) {
	lab.Property(t, func(t *rapid.T) {
		var wire bytes.Buffer
		var want string
		var size [2]int
		from := NewTerminal(&wire)
		for _, n := range rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 3, maxFrame, maxFrame + 1}), 1, 4).Draw(t, "lengths") {
			text := strings.Repeat(string(rapid.SampledFrom([]rune("bse\x00")).Draw(t, "byte")), n)
			want, size = want+text, [2]int{n % 1000, len(want) % 1000}
			_, _ = io.WriteString(from, text)
			_ = from.Resize(size[0], size[1])
		}
		_ = from.End("why")
		to := NewTerminal(struct {
			io.Reader
			io.Writer
		}{Reader: iotest.HalfReader(&wire)})
		got, err := io.ReadAll(to)
		if ended, ok := errors.AsType[*Ended](err); !ok || ended.Reason != "why" || string(got) != want || <-to.Sizes != size {
			t.Fatalf("got %d bytes of %d, and %v", len(got), len(want), err)
		}
	})
}
