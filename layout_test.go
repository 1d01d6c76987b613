package main

import (
	"os/exec"
	"strings"
	"testing"
)

func TestImportsRunOneWay(t *testing.T) {
	forbidden := map[string][]string{
		"tandem/session":   {"tandem/ui", "tandem/theme", "tandem/tools", "tandem/mcpbridge", "charm.land/bubbletea", "github.com/mark3labs"},
		"tandem/theme":     {"tandem/"},
		"tandem/ui":        {"tandem/tools", "tandem/mcpbridge"},
		"tandem/tools":     {"tandem/ui", "tandem/theme", "tandem/mcpbridge", "github.com/mark3labs"},
		"tandem/mcpbridge": {"tandem/ui", "tandem/theme", "tandem/tools/sessions", "tandem/tools/files", "tandem/tools/workspace", "tandem/tools/ops", "tandem/tools/console", "tandem/tools/admin"},
		// The socket gets its handlers from main.
		"tandem/session/socket": {"tandem/"},
	}
	out, err := exec.Command("go", "list", "-f", "{{.ImportPath}} {{join .Imports \" \"}}", "./...").Output()
	if err != nil || !strings.Contains(string(out), "tandem/session/socket ") {
		t.Fatal("list the packages:", err)
	}
	for line := range strings.Lines(string(out)) {
		words := strings.Fields(line)
		for _, imported := range words[1:] {
			banned := []string{"tandem/test"}
			for folder, list := range forbidden {
				if strings.HasPrefix(words[0], folder) {
					banned = append(banned, list...)
				}
			}
			for _, prefix := range banned {
				if strings.HasPrefix(imported, prefix) && !strings.HasPrefix(words[0], "tandem/test") {
					t.Errorf("%s imports %s", words[0], imported)
				}
			}
		}
	}
}
