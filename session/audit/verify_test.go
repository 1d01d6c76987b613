package audit

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	m.Run()
}

func TestVerifyNamesTheLine(t *testing.T) {
	dir := written(t, "one", "two", "three", "four")
	l := strings.SplitAfter(string(contents(t, dir)), "\n")
	forged, _ := parse([]byte(l[1]))
	forged.Text, forged.Hash = "harmless", ""
	resealed, err := forged.seal()
	must(t, err)
	edited := strings.Replace(l[1], "two", "2", 1)
	for name, c := range map[string]struct{ log, want string }{
		"edited":          {l[0] + edited + l[2] + l[3], "line 2: the line was edited: it does not match its hash"},
		"last edited":     {l[0] + strings.TrimSpace(edited), "line 2: the line was edited: it does not match its hash"},
		"hashed again":    {l[0] + string(resealed) + l[2], "line 3: the chain breaks: this line or the one before it was replaced"},
		"removed":         {l[0] + l[2] + l[3], "line 2: entry 2 is missing before this line"},
		"start removed":   {l[2] + l[3], "line 1: entries 1 to 2 are missing before this line"},
		"doubled":         {l[0] + l[1] + l[1] + l[2], "line 3: entry 2 is out of order: it follows entry 2"},
		"cut in the mid":  {l[0] + l[1][:30] + "\n" + l[2], "line 2: the line is not an entry"},
		"text put in":     {l[0] + "hello\n" + l[1], "line 2: the line is not an entry"},
		"text at the end": {l[0] + "hello\n", "line 2: the line is not an entry"},
		"two faults": {
			l[1] + l[3], "line 1: entry 1 is missing before this line\naudit.jsonl line 2: entry 3 is missing before this line",
		},
	} {
		must(t, os.WriteFile(filepath.Join(dir, FileName), []byte(c.log), 0o600))
		for _, when := range []string{"at once", "after a restart"} {
			if _, err := Verify(dir); fmt.Sprint(err) != "audit.jsonl "+c.want {
				t.Errorf("%s, %s: %v", name, when, err)
			}
			log := open(t, dir)
			add(t, log, "later")
			log.Close()
		}
	}
}

func TestAnyChangedByteIsFound(t *testing.T) {
	dir := written(t, "one", "two", "three")
	sound := contents(t, dir)
	rapid.Check(t, func(t *rapid.T) {
		data := bytes.Clone(sound)
		// Without its last newline the log is torn, which is no fault.
		at := rapid.IntRange(0, len(data)-2).Draw(t, "at")
		data[at] ^= rapid.ByteRange(1, 255).Draw(t, "flip")
		must(t, os.WriteFile(filepath.Join(dir, FileName), data, 0o600))
		want := fmt.Sprintf("audit.jsonl line %d:", bytes.Count(sound[:at], []byte("\n"))+1)
		if _, err := Verify(dir); !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Fatalf("got %v, want %s", err, want)
		}
	})
}

func TestTheChainSurvivesCrashesAndRotation(t *testing.T) {
	tempDir := t.TempDir
	rapid.Check(t, func(t *rapid.T) {
		dir := tempDir()
		var want []string
		for range rapid.IntRange(1, 6).Draw(t, "runs") {
			l := open(t, dir)
			l.maxSize, l.kept = 600, 100
			batch := rapid.SliceOfN(rapid.String(), 1, 4).Draw(t, "texts")
			add(t, l, batch...)
			l.release()
			want = append(want, batch...)

			data := contents(t, dir)
			lastLine := len(data) - 1 - bytes.LastIndexByte(data[:len(data)-1], '\n')
			cut := rapid.OneOf(rapid.IntRange(0, 2), rapid.IntRange(0, lastLine-1)).Draw(t, "cut")
			must(t, os.Truncate(filepath.Join(dir, FileName), int64(len(data)-cut)))
			if cut > 1 {
				want = want[:len(want)-1]
			}
			if s, err := Verify(dir); err != nil || s.Entries != len(want) || cut > 1 && s.Torn == 0 {
				t.Fatalf("%+v, %v; want %d entries", s, err, len(want))
			}
			if got := texts(t, dir, Filter{}); !slices.Equal(got, want) {
				t.Fatalf("read %q, want %q", got, want)
			}
		}
	})
}
