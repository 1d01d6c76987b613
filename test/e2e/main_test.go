// Package e2e tests the built binary from outside: as an operator in a terminal, and as agents.
package e2e

import (
	"fmt"
	"strings"
	"testing"

	"tandem/test/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

// auto is the configuration for tests that are not about the gate.
const auto = `mode = "auto"`

// newLab starts a lab with a configuration, for a test that runs beside others.
func newLab(t *testing.T, config string) *lab.Lab {
	t.Helper()
	t.Parallel()
	return lab.New(t, lab.Options{Config: config})
}

func wantDone(t *testing.T, r lab.Result, exit int, output string) {
	t.Helper()
	if r.Status != "done" || r.Exit() != exit || r.Output != output {
		t.Fatalf("want exit %d and output %.300q, got %v", exit, output, r)
	}
}

// wantFailure checks a failure's code, and that its message has some words.
func wantFailure(t *testing.T, r lab.Result, code string, words ...string) {
	t.Helper()
	if !r.IsError || r.OK || r.Code != code {
		t.Fatalf("want the failure %s, got %v", code, r)
	}
	wantText(t, r.Error, words...)
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("want %q in:\n%.6000s", part, text)
		}
	}
}

func wantNoText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Fatalf("want no %q in:\n%.6000s", part, text)
		}
	}
}

func wantEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %.1000s, want %.1000s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}
