package audit

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// FileName is the file in the hub's folder that takes new entries.
const FileName = "audit.jsonl"

// archive is a full file. It is named for the Seq of its last entry.
type archive struct {
	path string
	last uint64
}

func archivePath(dir string, last uint64) string {
	return filepath.Join(dir, fmt.Sprintf("audit-%012d.jsonl", last))
}

// archives lists the full files, oldest first.
func archives(dir string) ([]archive, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var list []archive
	for _, entry := range entries {
		last, err := strconv.ParseUint(strings.TrimSuffix(strings.TrimPrefix(entry.Name(), "audit-"), ".jsonl"), 10, 64)
		if path := filepath.Join(dir, entry.Name()); err == nil && path == archivePath(dir, last) {
			list = append(list, archive{path, last})
		}
	}
	return list, err
}

// tail is how a file ends.
type tail struct {
	// last has Seq 0 in a file without an entry.
	last Record
	// open means that the final newline is missing. Only then are the unreadable lines after last torn.
	open bool
	torn int
}

// tailOf reads a file backwards, as far as its last entry.
func tailOf(f *os.File, size int64) (tail, error) {
	for window := int64(16 << 10); ; window *= 8 {
		data := make([]byte, min(window, size))
		if _, err := f.ReadAt(data, size-int64(len(data))); err != nil {
			return tail{}, err
		}
		data, closed := bytes.CutSuffix(data, []byte("\n"))
		t := tail{open: size > 0 && !closed}
		lines := bytes.Split(data, []byte("\n"))
		if window < size {
			lines = lines[1:]
		}
		for i := len(lines) - 1; i >= 0; i-- {
			if r, ok := parse(lines[i]); ok {
				t.last = r
				return t, nil
			}
			if t.open {
				t.torn++
			}
		}
		if window >= size {
			return t, nil
		}
	}
}

// lastArchived returns the last entry of the newest full file, or one with Seq 0.
func lastArchived(dir string) (Record, error) {
	list, err := archives(dir)
	if err != nil || len(list) == 0 {
		return Record{}, err
	}
	f, err := os.Open(list[len(list)-1].path)
	if err != nil {
		return Record{}, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return Record{}, err
	}
	t, err := tailOf(f, info.Size())
	return t.last, err
}

func notRegular(path string) error { return fmt.Errorf("%s is not a regular file", path) }
