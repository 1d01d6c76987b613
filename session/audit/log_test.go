package audit

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// fataler is what testing.T and rapid.T share.
type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must(t fataler, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func open(t fataler, dir string) *Log {
	t.Helper()
	l, err := Open(dir)
	must(t, err)
	return l
}

func add(t fataler, l *Log, texts ...string) {
	t.Helper()
	for _, text := range texts {
		must(t, l.Append(Entry{Event: "start", Who: "claude", Text: text}))
	}
}

// written returns a folder whose closed log holds the texts.
func written(t *testing.T, texts ...string) string {
	dir := t.TempDir()
	l := open(t, dir)
	add(t, l, texts...)
	l.Close()
	return dir
}

func contents(t fataler, dir string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, FileName))
	must(t, err)
	return data
}

func texts(t fataler, dir string, f Filter) []string {
	t.Helper()
	var list []string
	damaged, err := Read(dir, f, func(r Record) error {
		list = append(list, r.Text)
		return nil
	})
	if err != nil || damaged > 0 {
		t.Fatalf("Read: %d damaged lines, error %v", damaged, err)
	}
	return list
}

func TestTheLineIsAsDocumented(t *testing.T) {
	dir, zero := t.TempDir(), 0
	l := open(t, dir)
	defer l.Close()
	e := Entry{
		Time: time.Date(2026, 3, 1, 14, 2, 11, 0, time.UTC), Event: "end", Who: "claude", Agent: true, Tool: "exec", Job: "j1",
		Host: "web-1", Pane: "p1", User: "deploy", Dir: "/srv", Text: "a && b\n", Class: "change", DecidedBy: "policy",
		Outcome: "exit 0", ExitCode: &zero, DurationMS: 8,
	}
	must(t, l.Append(e))
	body := `{"time":"2026-03-01T14:02:11Z","event":"end","who":"claude","agent":true,"tool":"exec","job":"j1","host":"web-1",` +
		`"pane":"p1","user":"deploy","dir":"/srv","text":"a && b\n","class":"change","decided_by":"policy","outcome":"exit 0",` +
		`"exit_code":0,"duration_ms":8,"seq":1,"prev":""`
	if got, want := string(contents(t, dir)), fmt.Sprintf("%s,\"hash\":\"%x\"}\n", body, sha256.Sum256([]byte(body))); got != want {
		t.Errorf("got  %swant %s", got, want)
	}
	if s, err := Verify(dir); err != nil || !reflect.DeepEqual(s.Last.Entry, e) {
		t.Errorf("read back %+v, %v", s.Last.Entry, err)
	}
}

func TestTheFileIsPrivate(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, FileName)
	l := open(t, dir)
	defer l.Close()
	for _, when := range []string{"new", "after a chmod"} {
		add(t, l, when)
		if info, err := os.Stat(path); err != nil || info.Mode() != 0o600 {
			t.Errorf("%s: %v, %v", when, info.Mode(), err)
		}
		must(t, os.Chmod(path, 0o644))
	}
}

func TestAppendFailsUntilTheCauseIsMended(t *testing.T) {
	for name, block := range map[string]func(string) error{
		"a folder":  func(path string) error { return os.Mkdir(path, 0o700) },
		"/dev/null": func(path string) error { return os.Symlink(os.DevNull, path) },
	} {
		for _, running := range []bool{false, true} {
			dir := written(t, "one")
			path := filepath.Join(dir, FileName)
			var l *Log
			if running {
				l = open(t, dir)
			}
			must(t, os.Rename(path, path+".aside"))
			must(t, block(path))
			if !running {
				l = open(t, dir)
			}
			if err := l.Append(Entry{Text: "lost"}); err == nil || !strings.Contains(err.Error(), path) {
				t.Errorf("%s: Append gave %v", name, err)
			}
			must(t, os.Remove(path))
			must(t, os.Rename(path+".aside", path))
			add(t, l, "two")
			l.Close()
			if s, err := Verify(dir); err != nil || s.Entries != 2 {
				t.Errorf("%s: %d entries, %v", name, s.Entries, err)
			}
		}
	}
}

func TestALossUnderARunningHubLeavesAGap(t *testing.T) {
	for name, lose := range map[string]func(string) error{
		"deleted": os.Remove,
		"emptied": func(path string) error { return os.Truncate(path, 0) },
		"moved":   func(path string) error { return os.Rename(path, path+".1") },
	} {
		dir := written(t, "one", "two")
		l := open(t, dir)
		must(t, lose(filepath.Join(dir, FileName)))
		add(t, l, "three")
		l.Close()
		if got := texts(t, dir, Filter{}); !slices.Equal(got, []string{"three"}) {
			t.Errorf("%s: the log holds %q", name, got)
		}
		if _, err := Verify(dir); fmt.Sprint(err) != "audit.jsonl line 1: entries 1 to 2 are missing before this line" {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAppendAfterCloseFails(t *testing.T) {
	l := open(t, t.TempDir())
	l.Close()
	if l.Append(Entry{}) == nil {
		t.Error("a closed log took an entry")
	}
}

func TestRestartAfterALongLine(t *testing.T) {
	dir := written(t, "one", strings.Repeat("x", 1<<20))
	l := open(t, dir)
	add(t, l, "three")
	l.Close()
	if s, err := Verify(dir); err != nil || s.Last.Seq != 3 {
		t.Errorf("last entry %d, %v", s.Last.Seq, err)
	}
}

func TestRotationKeepsTheNewestFiles(t *testing.T) {
	dir := t.TempDir()
	l := open(t, dir)
	l.maxSize, l.kept = 1, 2
	add(t, l, "1", "2", "3", "4", "5", "6")
	l.Close()
	if got := texts(t, dir, Filter{}); !slices.Equal(got, []string{"4", "5", "6"}) {
		t.Errorf("the log holds %q", got)
	}
	if s, err := Verify(dir); err != nil || s.First != 4 {
		t.Errorf("first entry %d, %v", s.First, err)
	}
	must(t, os.Remove(archivePath(dir, 4)))
	if _, err := Verify(dir); fmt.Sprint(err) != "audit-000000000005.jsonl line 1: entry 4 is missing before this line" {
		t.Errorf("without the oldest file: %v", err)
	}
}

func TestRestartBetweenRotationAndTheNextEntry(t *testing.T) {
	dir := written(t, "one", "two")
	must(t, os.Rename(filepath.Join(dir, FileName), archivePath(dir, 2)))
	l := open(t, dir)
	add(t, l, "three")
	l.Close()
	if s, err := Verify(dir); err != nil || s.Last.Seq != 3 {
		t.Errorf("last entry %d, %v", s.Last.Seq, err)
	}
}

func TestVerifyWhileManyAppendAndRotate(t *testing.T) {
	dir := t.TempDir()
	l := open(t, dir)
	defer l.Close()
	l.maxSize, l.kept = 4<<10, 3
	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() {
			for i := range 200 {
				err := l.Append(Entry{Text: "x"})
				if err == nil && i%10 == 0 {
					_, err = Verify(dir)
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	if s, err := Verify(dir); err != nil || s.Last.Seq != 800 {
		t.Errorf("last entry %d, %v", s.Last.Seq, err)
	}
}

func TestFilters(t *testing.T) {
	dir, noon := t.TempDir(), time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	l := open(t, dir)
	must(t, l.Append(Entry{Time: noon, Host: "web-1", Who: "claude·shop", Text: "a"}))
	must(t, l.Append(Entry{Time: noon.Add(time.Hour), Host: "web-2", Who: "operator", Text: "b"}))
	must(t, l.Append(Entry{Time: noon.Add(2 * time.Hour), Host: "db[1]", Who: "claude·blog", Text: "c"}))
	l.Close()
	for f, want := range map[Filter]string{
		{}:                              "abc",
		{Host: "web-1"}:                 "a",
		{Host: "web"}:                   "",
		{Host: "web-*"}:                 "ab",
		{Host: "db[1]"}:                 "c",
		{Who: "claude*"}:                "ac",
		{Who: "claude*", Host: "web-*"}: "a",
		{Since: noon.Add(time.Hour)}:    "bc",
		{Until: noon.Add(time.Hour)}:    "a",
	} {
		if got := strings.Join(texts(t, dir, f), ""); got != want {
			t.Errorf("%+v chose %q, want %q", f, got, want)
		}
	}
}

func TestReadCountsDamagedLines(t *testing.T) {
	dir := written(t, "one", "two")
	must(t, os.WriteFile(filepath.Join(dir, FileName), bytes.ReplaceAll(contents(t, dir), []byte("\n"), []byte("\n{}\n")), 0o600))
	if damaged, err := Read(dir, Filter{}, func(Record) error { return nil }); damaged != 2 || err != nil {
		t.Errorf("%d damaged lines, %v", damaged, err)
	}
}

func BenchmarkAppend(b *testing.B) {
	l := open(b, b.TempDir())
	defer l.Close()
	e := Entry{Event: "start", Who: "claude·shop", Agent: true, Tool: "exec", Host: "web-1", Dir: "/srv/shop", Text: "git pull --ff-only"}
	for b.Loop() {
		must(b, l.Append(e))
	}
}
