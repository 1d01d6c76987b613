package risk_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tandem/session/risk"
)

var atHome = risk.Context{Dir: "/home/user", Home: "/home/user"}

// labelled is a line of a file in testdata: class, topic and command, with tabs between them.
type labelled struct {
	class risk.Class
	text  string
}

var (
	unescape = strings.NewReplacer(`\\`, `\`, `\n`, "\n")
	classes  = map[string]risk.Class{"read": risk.Read, "change": risk.Change, "risky": risk.Risky, "fatal": risk.Fatal}
)

func load(t testing.TB, pattern string) []labelled {
	t.Helper()
	names, _ := filepath.Glob(pattern)
	var cases []labelled
	for _, name := range names {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(data)) {
			fields := strings.SplitN(strings.TrimSuffix(line, "\n"), "\t", 3)
			class, ok := classes[fields[0]]
			if !ok || len(fields) != 3 {
				t.Fatalf("%s: cannot read %q", name, line)
			}
			cases = append(cases, labelled{class, unescape.Replace(fields[2])})
		}
	}
	if len(cases) == 0 {
		t.Fatalf("%s holds no cases", pattern)
	}
	return cases
}

func TestTheSampleGetsItsClasses(t *testing.T) {
	for _, c := range load(t, "testdata/risk.tsv") {
		if j := risk.Line(c.text, atHome); j.Class != c.class {
			t.Errorf("%q is %v %q, want %v", c.text, j.Class, j.Reasons(), c.class)
		}
	}
}
