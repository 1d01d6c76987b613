package main

import (
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"mvdan.cc/sh/v3/shell"
)

// commandOf parses a line that starts with tandem.
func commandOf(t *testing.T, line string) *kong.Node {
	t.Helper()
	words, err := shell.Fields(line, func(string) string { return "/home" })
	if err != nil || len(words) == 0 {
		t.Fatalf("%q: %v", line, err)
	}
	parsed, err := newParser().Parse(words[1:])
	if err != nil {
		t.Fatalf("%q: %v", line, err)
	}
	return parsed.Selected()
}

func TestEveryCommandHasAnExampleOfItself(t *testing.T) {
	for _, command := range newParser().Model.Leaves(false) {
		example := command.Tag.Get("example")
		if got := commandOf(t, example); got.FullPath() != command.FullPath() || !strings.Contains(command.Detail, example) {
			t.Errorf("the help of %s has %q, which runs %s", command.FullPath(), command.Detail, got.FullPath())
		}
	}
}
