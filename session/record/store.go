// Package record owns the recordings of panes' output, in asciicast v2.
package record

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"
)

// Store is the folder of recordings.
type Store struct{ dir string }

// Open returns the store under dir.
func Open(dir string) *Store { return &Store{dir: filepath.Join(dir, "recordings")} }

// Recording is one pane's recording.
type Recording struct {
	file  *os.File
	start time.Time
}

// Start begins a recording.
func (s *Store) Start(paneID, host string, cols, rows int) *Recording {
	_ = os.MkdirAll(s.dir, 0o700)
	f, _ := os.OpenFile(filepath.Join(s.dir, url.PathEscape(host+"_"+paneID)+".cast"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	fmt.Fprintf(f, "{\"version\":2,\"width\":%d,\"height\":%d}\n", cols, rows)
	return &Recording{file: f, start: time.Now()}
}

func (r *Recording) event(code, data string) {
	_ = json.NewEncoder(r.file).Encode([]any{time.Since(r.start).Seconds(), code, data})
}

// Output records output.
func (r *Recording) Output(p []byte) { r.event("o", string(p)) }

// Resize records a new size.
func (r *Recording) Resize(cols, rows int) { r.event("r", fmt.Sprintf("%dx%d", cols, rows)) }

// Marker records a label.
func (r *Recording) Marker(label string) { r.event("m", label) }

// Close ends the recording.
func (r *Recording) Close() { _ = r.file.Close() }
