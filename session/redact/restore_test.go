package redact

import (
	"strings"
	"testing"
)

func FuzzRestore(f *testing.F) {
	f.Add("password = hunter2hunter2\r\nurl = postgres://me:s3cretvalue@db/x\nwritten out: [REDACTED:0123abcd]\n")
	f.Fuzz(func(t *testing.T, text string) {
		r := New()
		if got, unknown := r.Secrets(text).Restore(r.Text(text)); got != text || unknown != "" {
			t.Fatalf("got %q, with %q unknown", got, unknown)
		}
		if other := r.Mask("another file's"); !strings.Contains(r.Text(text), other) {
			if _, unknown := r.Secrets(text).Restore(other); unknown != other {
				t.Fatal("a placeholder from elsewhere was taken")
			}
		}
	})
}
