// Package record owns the recordings of what panes printed: asciicast v2 files, their names, their
// size limits, and reading them back. It never sees a keystroke.
package record

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"
)

// limits bound what recordings cost.
type limits struct {
	// partSize is where a file ends and the next part begins. A pane keeps its newest paneParts,
	// so that one flood cannot push out the other panes' recordings.
	partSize  int64
	paneParts int
	// totalSize and totalFiles bound the folder.
	totalSize  int64
	totalFiles int
	// backlog is how many bytes of one pane may wait for the disk.
	backlog int
}

// Store is the folder of recordings.
type Store struct {
	dir string
	limits

	mu sync.Mutex // guards writing, and orders changes to the folder
	// writing holds the paths of the open files, which are never deleted.
	writing map[string]bool
}

// Open returns the store in the hub's folder. It touches nothing until something is recorded.
func Open(dir string) *Store {
	return &Store{
		dir:     filepath.Join(dir, "recordings"),
		limits:  limits{partSize: 16 << 20, paneParts: 8, totalSize: 512 << 20, totalFiles: 2000, backlog: 8 << 20},
		writing: map[string]bool{},
	}
}

// File is one part of a pane's recording.
type File struct {
	Path string
	// Host and Pane are as the file's name spells them.
	Host, Pane string
	// Part counts from 1.
	Part              int
	Started, Modified time.Time
	Size              int64
}

const stampLayout = "20060102T150405Z"

var (
	fileName   = regexp.MustCompile(`^(\d{8}T\d{6}Z)_([A-Za-z0-9.-]*)_([A-Za-z0-9.-]*)_(\d+)\.cast$`)
	notInNames = regexp.MustCompile(`[^A-Za-z0-9.-]`)
)

// namePart makes untrusted text safe in a file's name.
func namePart(text string) string {
	return fmt.Sprintf("%.64s", notInNames.ReplaceAllString(text, "-"))
}

// List returns the files, oldest first.
func (s *Store) List() ([]File, error) {
	entries, err := os.ReadDir(s.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("list the recordings: %w", err)
	}
	var files []File
	for _, entry := range entries {
		m := fileName.FindStringSubmatch(entry.Name())
		info, err := entry.Info()
		if m == nil || err != nil || !info.Mode().IsRegular() {
			continue
		}
		f := File{Path: filepath.Join(s.dir, entry.Name()), Host: m[2], Pane: m[3], Modified: info.ModTime(), Size: info.Size()}
		f.Started, _ = time.Parse(stampLayout, m[1])
		f.Part, _ = strconv.Atoi(m[4])
		files = append(files, f)
	}
	slices.SortStableFunc(files, func(a, b File) int { return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.Part, b.Part)) })
	return files, nil
}

// create opens a pane's next part, and deletes what the limits no longer allow.
func (s *Store) create(pane, host string, started time.Time) (*os.File, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Not MkdirAll: a hub's folder that was removed stays removed.
	if err := os.Mkdir(s.dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	files, err := s.List()
	if err != nil {
		return nil, err
	}
	pane, part := namePart(pane), 1
	for _, f := range files {
		if f.Pane == pane {
			part = max(part, f.Part+1)
		}
	}
	path := filepath.Join(s.dir, fmt.Sprintf("%s_%s_%s_%d.cast", started.UTC().Format(stampLayout), namePart(host), pane, part))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	s.writing[path] = true
	s.prune(slices.DeleteFunc(files, func(f File) bool { return f.Pane == pane && f.Part <= part-s.paneParts && s.remove(f) }))
	return file, nil
}

// prune deletes the files written longest ago, until there is room for one more full part.
func (s *Store) prune(files []File) {
	size, count := s.partSize, len(files)+1
	for _, f := range files {
		size += f.Size
	}
	slices.SortStableFunc(files, func(a, b File) int { return a.Modified.Compare(b.Modified) })
	for _, f := range files {
		if (size > s.totalSize || count > s.totalFiles) && s.remove(f) {
			size, count = size-f.Size, count-1
		}
	}
}

func (s *Store) remove(f File) bool {
	if s.writing[f.Path] {
		return false
	}
	err := os.Remove(f.Path)
	if err != nil {
		slog.Warn("an old recording stays", "error", err)
	}
	return err == nil
}

func (s *Store) release(file *os.File) {
	_ = file.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.writing, file.Name())
}
