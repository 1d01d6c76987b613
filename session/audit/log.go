package audit

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// A file is rotated once it has reached maxFileSize, and keptArchives full files are kept.
const (
	maxFileSize  = 32 << 20
	keptArchives = 7
)

// Log appends to the audit log. One process writes it at a time.
type Log struct {
	dir, path string
	maxSize   int64
	kept      int

	mu     sync.Mutex // guards the fields below, and orders the chain
	closed bool
	// file is nil when the next Append must open it. info and size are what it should look like.
	file *os.File
	info os.FileInfo
	size int64
	// end.last outlives the file, so that entries removed under a running hub leave a gap in the chain.
	end tail
	// expired are the archives to delete once an entry has said so.
	expired []archive
}

// Open returns the log in dir. It fails only when there can be no such folder: a log that cannot
// be written is reported by each Append, until the cause is mended.
func Open(dir string) (*Log, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("open the audit log: %w", err)
	}
	l := &Log{dir: dir, path: filepath.Join(dir, FileName), maxSize: maxFileSize, kept: keptArchives}
	if err := l.open(); err != nil {
		slog.Error("the audit log cannot be written", "error", err)
	}
	return l, nil
}

// Append writes an entry with one write and no sync: it survives a crash of the hub, but not
// always one of the machine. An entry without a Time gets the present.
func (l *Log) Append(e Entry) error {
	if e.Time.IsZero() {
		e.Time = time.Now()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	err := l.prepare()
	if err == nil {
		err = l.write(e)
	}
	if err != nil {
		return fmt.Errorf("append to the audit log: %w", err)
	}
	return nil
}

// Close flushes the log to the disk. Append fails from then on.
func (l *Log) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	if l.file != nil {
		_ = l.file.Sync()
	}
	l.release()
}

// prepare makes sure that the open file is the one at the path, and has room.
func (l *Log) prepare() error {
	if l.closed {
		return os.ErrClosed
	}
	if !l.untouched() {
		if err := l.open(); err != nil {
			return err
		}
	}
	// A torn line stays in one file with the entry that accounts for it.
	if l.size < l.maxSize || l.end.open {
		return nil
	}
	return l.rotate()
}

func (l *Log) untouched() bool {
	if l.file == nil {
		return false
	}
	now, err := os.Stat(l.path)
	return err == nil && os.SameFile(now, l.info) && now.Size() == l.size && now.Mode() == l.info.Mode()
}

func (l *Log) open() (err error) {
	l.release()
	if l.file, err = os.OpenFile(l.path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600); err != nil {
		return err
	}
	if err = l.resume(); err != nil {
		l.release()
	}
	return err
}

// resume learns from a newly opened file where the chain goes on.
func (l *Log) resume() (err error) {
	if l.info, err = l.file.Stat(); err != nil {
		return err
	}
	if !l.info.Mode().IsRegular() {
		return notRegular(l.path)
	}
	if l.info.Mode().Perm()&0o077 != 0 {
		// A file system without modes is no reason to stop recording.
		_ = l.file.Chmod(0o600)
		if l.info, err = l.file.Stat(); err != nil {
			return err
		}
	}
	end, err := tailOf(l.file, l.info.Size())
	switch {
	case err != nil:
	case l.end.last.Seq > 0:
		end.last = l.end.last
	case end.last.Seq == 0:
		end.last, err = lastArchived(l.dir)
	}
	if err == nil {
		l.end, l.size = end, l.info.Size()
	}
	return err
}

func (l *Log) rotate() error {
	list, err := archives(l.dir)
	if err != nil {
		return err
	}
	full := archive{archivePath(l.dir, l.end.last.Seq), l.end.last.Seq}
	if _, err := os.Lstat(full.path); err == nil {
		// The next entry frees a name.
		return nil
	}
	if err := os.Rename(l.path, full.path); err != nil {
		return err
	}
	list = append(list, full)
	l.expired = list[:max(len(list)-l.kept, 0)]
	return l.open()
}

func (l *Log) write(e Entry) error {
	r := Record{Entry: e, Seq: l.end.last.Seq + 1, Prev: l.end.last.Hash, Torn: l.end.torn}
	if n := len(l.expired); n > 0 {
		r.KeptFrom = l.expired[n-1].last + 1
	}
	line, err := r.seal()
	if err != nil {
		return err
	}
	if l.end.open {
		line = append([]byte{'\n'}, line...)
	}
	if _, err := l.file.Write(line); err != nil {
		// If this fails too, the next open finds a torn line.
		_ = l.file.Truncate(l.size)
		l.release()
		return err
	}
	l.size += int64(len(line))
	l.end = tail{last: Record{Seq: r.Seq, Hash: r.Hash}}
	for _, old := range l.expired {
		if err := os.Remove(old.path); err != nil {
			slog.Warn("an old audit file stays", "error", err)
		}
	}
	l.expired = nil
	return nil
}

func (l *Log) release() {
	if l.file != nil {
		_ = l.file.Close()
		l.file = nil
	}
}
