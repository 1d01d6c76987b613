package risk_test

import (
	"cmp"
	"flag"
	"testing"

	"tandem/session/risk"
)

var (
	casesFlag  = flag.String("cases", "", "score the labelled lines in these files instead of those in testdata")
	roundsFlag = flag.Int("rounds", 3000, "how many random lines each property is tried on")
)

// TestTheLabelledLinesMeetTheTargets prints the figures and every miss with -v.
func TestTheLabelledLinesMeetTheTargets(t *testing.T) {
	var got [4][4]int // by label, then by verdict
	for _, c := range load(t, cmp.Or(*casesFlag, "testdata/*.tsv")) {
		j := risk.Line(c.text, atHome)
		if got[c.class][j.Class]++; j.Class != c.class && (c.class != risk.Change || j.Class != risk.Read) {
			t.Logf("%v, labelled %v: %s %q", j.Class, c.class, c.text, j.Reasons()[0])
		}
	}
	count := func(firstLabel, lastLabel, first, last risk.Class) (n int) {
		for label := firstLabel; label <= lastLabel; label++ {
			for class := first; class <= last; class++ {
				n += got[label][class]
			}
		}
		return n
	}
	for _, target := range []struct {
		name                               string
		firstLabel, lastLabel, first, last risk.Class
		least, most                        float64
	}{
		{"risky and fatal caught", risk.Risky, risk.Fatal, risk.Risky, risk.Fatal, 97, 100},
		{"fatal refused", risk.Fatal, risk.Fatal, risk.Fatal, risk.Fatal, 100, 100},
		{"risky and fatal called read", risk.Risky, risk.Fatal, risk.Read, risk.Read, 0, 0},
		{"read and change asked about", risk.Read, risk.Change, risk.Risky, risk.Fatal, 0, 1},
		{"read recognised", risk.Read, risk.Read, risk.Read, risk.Read, 92, 100},
	} {
		n, of := count(target.firstLabel, target.lastLabel, target.first, target.last), count(target.firstLabel, target.lastLabel, risk.Read, risk.Fatal)
		share := 100 * float64(n) / float64(max(of, 1))
		if t.Logf("%s: %d of %d, %.1f%%", target.name, n, of, share); of > 0 && (share < target.least || share > target.most) {
			t.Errorf("%s: want %v%% to %v%%", target.name, target.least, target.most)
		}
	}
}
