package main

import (
	"os"
	"path/filepath"
	"regexp"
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

func TestManualLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("docs/*.md")
	link, heading := regexp.MustCompile(`\]\(([^)#:]*)#?([^):]*)\)`), regexp.MustCompile(`[^\w\n -]|^#+ `)
	for _, page := range append(pages, "README.md") {
		text, _ := os.ReadFile(page)
		for _, found := range link.FindAllStringSubmatch(string(text), -1) {
			path := page
			if found[1] != "" {
				path = filepath.Join(filepath.Dir(page), found[1])
			}
			target, err := os.ReadFile(path)
			anchored := found[2] == ""
			for line := range strings.Lines(string(target)) {
				slug := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(heading.ReplaceAllString(line, ""))), " ", "-")
				anchored = anchored || strings.HasPrefix(line, "#") && slug == found[2]
			}
			if err != nil || !anchored {
				t.Errorf("%s: %s leads nowhere", page, found[0])
			}
		}
	}
}
