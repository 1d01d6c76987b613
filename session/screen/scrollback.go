package screen

import (
	"bytes"
	"iter"
	"slices"
)

const (
	keptLines = 10_000
	// keptBytes is under half of what a pane may cost, since the collector lets the heap double.
	keptBytes = 2 << 20
	// A longer line is broken, so that one without end can be dropped and rewrapped in parts.
	maxLineBytes = 256 << 10

	chunkBytes = 32 << 10
	// A chunk with less room takes no new line, so that it seldom has to grow.
	chunkSlack = 1 << 10
)

// lineEnd is the same in the scrollback as in output, so that plain lines are copied as they come.
const lineEnd = "\r\n"

// chunk holds whole lines of packed text.
type chunk struct {
	data  []byte
	lines int
}

type lineTag struct {
	line, col int
	tag       *Tag
}

// scrollback holds the lines that left the main screen, whatever width they were shown at. They are
// numbered from the first there ever was. A flood reuses its chunks and makes no garbage.
type scrollback struct {
	chunks []chunk
	spare  []byte
	// size is the capacity of all chunks but the last.
	size int
	// first is the oldest line in chunks, and next the one being added or about to be.
	first, next int
	// open is set when line next has begun and continues on the screen; so far it takes openCols
	// columns and openBytes bytes.
	open                bool
	openCols, openBytes int
	// tags are in order of their lines.
	tags []lineTag
}

// oldest returns the first line that counts as kept. Memory is freed by the chunk, a little later.
func (s *scrollback) oldest() int { return max(s.first, s.next-keptLines) }

// tail returns the chunk that takes the next n bytes.
func (s *scrollback) tail(n int) *chunk {
	if len(s.chunks) > 0 {
		last := &s.chunks[len(s.chunks)-1]
		if s.open || len(last.data)+n+chunkSlack < chunkBytes {
			return last
		}
		s.size += cap(last.data)
	}
	s.dropOld()
	if cap(s.spare) != chunkBytes {
		s.spare = make([]byte, chunkBytes)
	}
	s.chunks, s.spare = append(s.chunks, chunk{data: s.spare[:0]}), nil
	return &s.chunks[len(s.chunks)-1]
}

func (s *scrollback) dropOld() {
	for len(s.chunks) > 0 && (s.size >= keptBytes || s.first+s.chunks[0].lines <= s.oldest()) {
		old := s.chunks[0]
		s.chunks = slices.Delete(s.chunks, 0, 1)
		s.first, s.size, s.spare = s.first+old.lines, s.size-cap(old.data), old.data
	}
	s.tags = slices.Delete(s.tags, 0, s.tagIndex(s.first))
}

// addRow takes a row whose text is up to date.
func (s *scrollback) addRow(r *row) {
	c := s.tail(len(r.text))
	if r.tag != nil {
		s.setTag(s.next, s.openCols+r.tagCol, r.tag)
	}
	c.data = r.appendTo(c.data)
	s.open, s.openCols, s.openBytes = true, s.openCols+r.width, s.openBytes+len(r.text)
	if !r.wrapped || s.openBytes >= maxLineBytes {
		s.endLine()
	}
}

// addLines takes whole lines, with their ends. The first completes the open line, if there is one.
func (s *scrollback) addLines(text []byte) {
	for len(text) > 0 {
		n := bytes.IndexByte(text, '\n') + 1
		c := s.tail(n)
		room := clamp(chunkBytes-len(c.data), n, len(text))
		n = bytes.LastIndexByte(text[:room], '\n') + 1
		c.data = append(c.data, text[:n]...)
		s.ended(c, bytes.Count(text[:n], []byte("\n")))
		text = text[n:]
	}
}

func (s *scrollback) endLine() {
	if s.open {
		c := &s.chunks[len(s.chunks)-1]
		c.data = append(c.data, lineEnd...)
		s.ended(c, 1)
	}
}

func (s *scrollback) ended(c *chunk, lines int) {
	c.lines += lines
	s.next += lines
	s.open, s.openCols, s.openBytes = false, 0, 0
}

// pop takes back the last line, which must exist and be ended. Its text is valid until the next change.
func (s *scrollback) pop() (text []byte, tags []lineTag) {
	if n := len(s.chunks); s.chunks[n-1].lines == 0 {
		s.chunks = slices.Delete(s.chunks, n-1, n)
		s.size -= cap(s.chunks[n-2].data)
	}
	c := &s.chunks[len(s.chunks)-1]
	text = c.data[:len(c.data)-len(lineEnd)]
	start := bytes.LastIndexByte(text, '\n') + 1
	c.data = c.data[:start]
	c.lines--
	s.next--
	i := s.tagIndex(s.next)
	tags, s.tags = slices.Clone(s.tags[i:]), s.tags[:i]
	return text[start:], tags
}

func (s *scrollback) clear() {
	s.endLine()
	*s = scrollback{first: s.next, next: s.next}
}

// from yields the number and text of each kept line from one on, the open one included.
func (s *scrollback) from(start int) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		start, number := max(start, s.oldest()), s.first
		for _, c := range s.chunks {
			if number+c.lines < start {
				number += c.lines
				continue
			}
			for text := range bytes.Lines(c.data) {
				if number >= start && !yield(number, bytes.TrimSuffix(text, []byte(lineEnd))) {
					return
				}
				number++
			}
		}
	}
}

// tagIndex returns the index of the first tag on this line or a later one.
func (s *scrollback) tagIndex(line int) int {
	i, _ := slices.BinarySearchFunc(s.tags, line, func(t lineTag, line int) int { return t.line - line })
	return i
}

func (s *scrollback) tagsOf(line int) []lineTag { return s.tags[s.tagIndex(line):s.tagIndex(line+1)] }

func (s *scrollback) setTag(line, col int, tag *Tag) {
	s.tags = slices.Insert(s.tags, s.tagIndex(line+1), lineTag{line, col, tag})
}

func (s *scrollback) clone() *scrollback {
	c := *s
	c.chunks, c.tags, c.spare = slices.Clone(s.chunks), slices.Clone(s.tags), nil
	for i := range c.chunks {
		c.chunks[i].data = slices.Clone(c.chunks[i].data)
	}
	return &c
}
