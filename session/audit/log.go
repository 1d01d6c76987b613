package audit

import (
	"encoding/json"
	"os"
	"path/filepath"
)

// Log appends to the audit log.
type Log struct{ path string }

// Open returns the log in dir.
func Open(dir string) (*Log, error) { return &Log{path: filepath.Join(dir, "audit.jsonl")}, nil }

// Append writes one entry.
func (l *Log) Append(e Entry) error {
	f, err := os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer f.Close()
	return json.NewEncoder(f).Encode(e)
}

// Close ends the log.
func (l *Log) Close() {}
