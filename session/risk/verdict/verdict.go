// Package verdict owns the words that every part of the classifier answers in: the classes, the
// named rules with their reasons, and what a scanner finds in a piece of code.
package verdict

import "strings"

// Class says how much harm a command can do. Higher is worse.
type Class int

// The classes, from harmless to worst.
const (
	Read Class = iota
	Change
	Risky
	Fatal
)

func (c Class) String() string { return [...]string{"read", "change", "risky", "fatal"}[c] }

// Hole stands, in any text that is judged, for a piece that is known only once the command runs.
const Hole = "\uFFFC"

// HasHole reports whether part of text is unknown.
func HasHole(text string) bool { return strings.Contains(text, Hole) }

// Verdict is a class and its grounds. The zero value only looks.
type Verdict struct {
	Class  Class
	Rule   string // a short stable name
	Reason string // plain words for the operator
}

// Worse returns the worse of two verdicts, or v when they are of one class.
func (v Verdict) Worse(other Verdict) Verdict {
	if other.Class > v.Class {
		return other
	}
	return v
}

// Findings is what a piece of code does. Whoever knows where it runs judges the commands and paths.
type Findings struct {
	Verdict  Verdict
	Commands []string // shell text that it runs
	Reads    []string // files whose contents it reads
	Writes   []string
	Deletes  []string // folders that it removes with all that they hold
}

// Note raises the verdict to v.
func (f *Findings) Note(v Verdict) { f.Verdict = f.Verdict.Worse(v) }

// Add takes in what was found elsewhere.
func (f *Findings) Add(other Findings) {
	f.Note(other.Verdict)
	f.Commands = append(f.Commands, other.Commands...)
	f.Reads = append(f.Reads, other.Reads...)
	f.Writes = append(f.Writes, other.Writes...)
	f.Deletes = append(f.Deletes, other.Deletes...)
}

// Set is a set of words.
type Set map[string]bool

// Words makes a set of the words in a list that is separated by white space.
func Words(list string) Set {
	set := Set{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}
