package record

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"go.uber.org/goleak"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	goleak.VerifyTestMain(m)
}

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func list(t rapid.TB, s *Store) []File {
	t.Helper()
	files, err := s.List()
	must(t, err)
	return files
}

// played returns a file's header and all its output.
func played(t rapid.TB, f File) (Header, string) {
	t.Helper()
	data, err := os.ReadFile(f.Path)
	must(t, err)
	if !utf8.Valid(data) {
		t.Fatalf("not UTF-8: %q", data)
	}
	r, err := NewReader(bytes.NewReader(data))
	must(t, err)
	var output strings.Builder
	for {
		e, err := r.Next()
		if errors.Is(err, io.EOF) {
			return r.Header, output.String()
		}
		if must(t, err); e.Kind == Output {
			output.WriteString(e.Data)
		}
	}
}

func outputs(t rapid.TB, s *Store) []string {
	t.Helper()
	var all []string
	for _, f := range list(t, s) {
		_, output := played(t, f)
		all = append(all, output)
	}
	return all
}

// show records text and lets the bubble's clock pass the flush.
func show(r *Recording, text string) {
	r.Output([]byte(text))
	time.Sleep(2 * time.Second)
	synctest.Wait()
}

func TestTheFileIsAsciicast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := Open(t.TempDir())
		r := s.Start("p1", "web-1", 80, 24)
		r.Output([]byte("$"))
		show(r, " ")
		r.Marker("ls \"a\"")
		r.Resize(100, 30)
		show(r, "\x1b[1mé\\\r\n")
		const want = `{"version":2,"width":80,"height":24,"timestamp":946684800,"title":"web-1"}
[0.000000,"o","$ "]
[2.000000,"m","ls \"a\""]
[2.000000,"r","100x30"]
[2.000000,"o","\u001b[1mé\\\r\n"]
`
		path := filepath.Join(s.dir, "20000101T000000Z_web-1_p1_1.cast")
		for _, when := range []string{"while open", "after Close"} {
			if got, err := os.ReadFile(path); string(got) != want {
				t.Errorf("%s: %v\n%s", when, err, got)
			}
			r.Close()
			show(r, "too late")
		}
		for path, want := range map[string]os.FileMode{path: 0o600, s.dir: 0o700} {
			if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
				t.Errorf("%s: %v, %v", path, info, err)
			}
		}
	})
}

func TestAnyBytesCutAnywhere(t *testing.T) {
	tempDir := t.TempDir
	piece := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"日本", "😀", "\xe6\x97", "\xff", "\x80", "\xf0\x9f", "\x00\x7f\"\\"}))
	rapid.Check(t, func(t *rapid.T) {
		s := Open(tempDir())
		s.partSize, s.paneParts = 400, 1000
		text := strings.Join(rapid.SliceOf(piece).Draw(t, "text"), "")
		r := s.Start("p1", "h", 80, 24)
		for rest := []byte(text); len(rest) > 0; {
			n := rapid.IntRange(1, min(len(rest), 9)).Draw(t, "chunk")
			r.Output(rest[:n])
			r.Marker("keeps chunks apart")
			rest = rest[n:]
		}
		r.Close()
		if got, want := strings.Join(outputs(t, s), ""), string([]rune(text)); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestNamesAreNotTrusted(t *testing.T) {
	for _, name := range []string{"../../up", "/abs", "a\x00\n\x1b[2J", "a_b_c", "", strings.Repeat("日", 300)} {
		s := Open(t.TempDir())
		r := s.Start(name, name, 80, 24)
		r.Output([]byte("x"))
		r.Close()
		files := list(t, s)
		if len(files) != 1 || notInNames.MatchString(files[0].Host+files[0].Pane) {
			t.Fatalf("%q gave %+v", name, files)
		}
		if header, _ := played(t, files[0]); header.Title != name {
			t.Errorf("%q has the title %q", name, header.Title)
		}
	}
}

func TestAPaneKeepsItsNewestParts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := Open(t.TempDir())
		s.partSize, s.paneParts = 1, 2
		other := s.Start("p0", "h", 80, 24)
		show(other, "other")
		other.Close()
		r := s.Start("p1", "h", 80, 24)
		r.Resize(90, 9)
		for i := range 11 {
			show(r, fmt.Sprint(i))
		}
		r.Close()
		if got := outputs(t, s); !slices.Equal(got, []string{"other", "9", "10"}) {
			t.Fatalf("kept %q", got)
		}
		if header, _ := played(t, list(t, s)[2]); header.Width != 90 || header.Height != 9 {
			t.Errorf("a later part has the header %+v", header)
		}
	})
}

func TestTheFolderLosesItsOldestClosedFiles(t *testing.T) {
	for name, limit := range map[string]func(*Store){
		"size":  func(s *Store) { s.partSize, s.totalSize = 200, 400 },
		"count": func(s *Store) { s.totalFiles = 3 },
	} {
		synctest.Test(t, func(t *testing.T) {
			s := Open(t.TempDir())
			limit(s)
			open := s.Start("open", "h", 80, 24)
			defer open.Close()
			show(open, "open")
			foreign := filepath.Join(s.dir, "keep.cast")
			must(t, os.WriteFile(foreign, make([]byte, 1000), 0o600))
			for _, pane := range []string{"a", "b", "c", "d"} {
				r := s.Start(pane, "h", 80, 24)
				show(r, pane)
				r.Close()
			}
			if got := outputs(t, s); !slices.Equal(got, []string{"open", "c", "d"}) {
				t.Errorf("%s: kept %q", name, got)
			}
			_, err := os.Stat(foreign)
			must(t, err)
		})
	}
}

func TestAStalledDiskDropsOutputAndSaysSo(t *testing.T) {
	s, r := Open(t.TempDir()), newRecording(10)
	for range 100 {
		r.Output([]byte("12345"))
	}
	go r.run(&writer{store: s, pane: "p1"})
	r.Close()
	if got := outputs(t, s); !slices.Equal(got, []string{"1234512345\x18\r\n[tandem: 490 bytes were not recorded]\r\n"}) {
		t.Errorf("recorded %q", got)
	}
}

func TestRecordingResumesAfterAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := Open(t.TempDir())
		r := s.Start("p1", "h", 80, 24)
		show(r, "deleted")
		must(t, os.RemoveAll(s.dir))
		must(t, os.WriteFile(s.dir, nil, 0o600))
		show(r, "abc")
		show(r, "de")
		must(t, os.Remove(s.dir))
		show(r, "back")
		r.Close()
		if got := outputs(t, s); !slices.Equal(got, []string{"\x18\r\n[tandem: 5 bytes were not recorded]\r\nback"}) {
			t.Errorf("recorded %q", got)
		}
	})
}

func TestReaderOnDamagedFiles(t *testing.T) {
	const header, event = `{"version":2}` + "\n", `[1.5,"o","x"]` + "\n"
	for text, want := range map[string]string{
		header + event + "\n" + event:     "2 events, EOF",
		header + event + `[2,"o","cu`:     "1 events, EOF",
		header + event + "[2]\n" + event:  "1 events, line 3 is not an event",
		header + `[-1,"o","x"]` + "\n":    "0 events, line 2 is not an event",
		header + `[1e300,"o","x"]` + "\n": "0 events, line 2 is not an event",
		`{"version":3}` + "\n" + event:    "0 events, line 1 is not the header of an asciicast v2 file",
		strings.Repeat("\x00", 1<<20):     "0 events, line 1 is not the header of an asciicast v2 file",
	} {
		count := 0
		r, err := NewReader(strings.NewReader(text))
		for err == nil {
			if _, err = r.Next(); err == nil {
				count++
			}
		}
		if got := fmt.Sprintf("%d events, %v", count, err); got != want {
			t.Errorf("%.60q: %s", text, got)
		}
	}
}

// BenchmarkFlood records 50 MB at 50 MB/s, and reports how long the pane spent in Output and how
// much of the flood reached the files.
func BenchmarkFlood(b *testing.B) {
	const size, perByte = 50_000_000, 20 * time.Nanosecond
	chunk := bytes.Repeat([]byte("2026-03-01 14:02:11 INFO GET /orders/1204 200 3ms\r\n"), 80)
	var inOutput time.Duration
	var sent, kept int
	for b.Loop() {
		s := Open(b.TempDir())
		r, start := s.Start("p1", "h", 80, 24), time.Now()
		for n := 0; n < size; n += len(chunk) {
			time.Sleep(time.Until(start.Add(time.Duration(n) * perByte)))
			before := time.Now()
			r.Output(chunk)
			inOutput, sent = inOutput+time.Since(before), sent+len(chunk)
		}
		r.Close()
		b.StopTimer()
		kept += len(strings.Join(outputs(b, s), ""))
		b.StartTimer()
	}
	b.ReportMetric(inOutput.Seconds()*1000/float64(b.N), "ms-in-Output")
	b.ReportMetric(100*float64(kept)/float64(sent), "%recorded")
}

func BenchmarkEncode(b *testing.B) {
	chunk := bytes.Repeat([]byte("2026-03-01 14:02:11 INFO GET /orders/1204 200 3ms\r\n"), 1000)
	b.SetBytes(int64(len(chunk)))
	var out []byte
	for b.Loop() {
		out = appendEvent(out[:0], time.Second, Output, chunk)
	}
}
