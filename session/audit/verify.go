package audit

import (
	"errors"
	"fmt"
	"slices"
)

// maxFaults is how many faults Verify names.
const maxFaults = 20

// Summary is what Verify went through.
type Summary struct {
	Entries int
	// First is the Seq of the oldest entry, which is above 1 once rotation has deleted a file.
	First uint64
	// Last is the newest entry. Lines removed from the end show only against a copy of its Hash.
	Last Record
	// Torn counts the lines that a crash cut short.
	Torn int
}

// Verify checks the chain through all files. The error names the file and line of each fault: it
// goes on after one, so that old damage cannot hide new.
func Verify(dir string) (Summary, error) {
	v := verifier{keptFrom: 1}
	if err := scan(dir, v.check); err != nil {
		return v.Summary, err
	}
	if v.open {
		v.excuse(v.unreadable)
	} else {
		v.excuse(0)
	}
	if v.First > v.keptFrom {
		v.faults = slices.Insert(v.faults, 0, fmt.Errorf("%s: %s", v.start, missing(v.keptFrom, v.First)))
	}
	if v.unnamed > 0 {
		v.faults = append(v.faults, fmt.Errorf("and %d more faults", v.unnamed))
	}
	return v.Summary, errors.Join(v.faults...)
}

type verifier struct {
	Summary
	start    place
	keptFrom uint64
	// unreadable counts the lines since the last entry, and firstUnreadable is where they begin.
	unreadable      int
	firstUnreadable place
	open            bool
	// damaged means that a fault since the last sound entry explains a break in the chain.
	damaged bool
	faults  []error
	unnamed int
}

func (v *verifier) check(l line) error {
	r, ok := parse(l.text)
	if v.open = l.open; !ok {
		if v.unreadable++; v.unreadable == 1 {
			v.firstUnreadable = l.place
		}
		return nil
	}
	v.excuse(r.Torn)
	if !sealed(l.text, r.Hash) {
		v.fault(l.place, "the line was edited: it does not match its hash")
		return nil
	}
	switch {
	case v.damaged:
	case v.Entries == 0:
		v.start, v.First = l.place, r.Seq
	case r.Seq > v.Last.Seq+1:
		v.fault(l.place, missing(v.Last.Seq+1, r.Seq))
	case r.Seq <= v.Last.Seq:
		v.fault(l.place, fmt.Sprintf("entry %d is out of order: it follows entry %d", r.Seq, v.Last.Seq))
	case r.Prev != v.Last.Hash:
		v.fault(l.place, "the chain breaks: this line or the one before it was replaced")
	}
	v.Entries, v.Last, v.keptFrom, v.damaged = v.Entries+1, r, max(v.keptFrom, r.KeptFrom), false
	return nil
}

// excuse settles the unreadable lines since the last entry, of which torn are accounted for.
func (v *verifier) excuse(torn int) {
	if v.unreadable > torn {
		v.fault(v.firstUnreadable, "the line is not an entry")
	}
	v.Torn, v.unreadable = v.Torn+min(v.unreadable, torn), 0
}

func (v *verifier) fault(at place, what string) {
	if v.damaged = true; len(v.faults) == maxFaults {
		v.unnamed++
		return
	}
	v.faults = append(v.faults, fmt.Errorf("%s: %s", at, what))
}

func missing(from, next uint64) string {
	if from+1 == next {
		return fmt.Sprintf("entry %d is missing before this line", from)
	}
	return fmt.Sprintf("entries %d to %d are missing before this line", from, next-1)
}
