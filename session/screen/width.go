package screen

import (
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// maxCluster bounds the bytes of one cell. The longest emoji take 35.
const maxCluster = 48

// traits are what x/ansi says of a character. They come from there because the TUI measures rows with it.
type traits struct {
	// width is 0 for a character that cannot have a cell of its own.
	width uint8
	// clings is set for marks, joiners, halves of flags and the like. Two characters can be part of
	// one cluster only if one of them clings.
	clings bool
}

type traitsPage [256]traits

// traitsPages is filled as characters are met, since asking x/ansi costs a hundred times more.
var traitsPages [unicode.MaxRune>>8 + 1]atomic.Pointer[traitsPage]

func traitsOf(r rune) traits {
	page := traitsPages[r>>8].Load()
	if page == nil {
		page = measurePage(r >> 8)
	}
	return page[r&0xff]
}

func measurePage(number rune) *traitsPage {
	var page traitsPage
	for i := range page {
		r := number<<8 | rune(i)
		if unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) {
			continue
		}
		char := string(r)
		_, width := firstCluster(char)
		page[i] = traits{uint8(width), isOneCluster(char + char)}
	}
	traitsPages[number].Store(&page)
	return &page
}

func firstCluster(text string) (cluster string, width int) {
	return ansi.FirstGraphemeCluster(text, ansi.GraphemeWidth)
}

func isOneCluster(text string) bool {
	cluster, _ := firstCluster(text)
	return len(cluster) == len(text)
}

func startClings(cluster string) bool {
	r, _ := utf8.DecodeRuneInString(cluster)
	return r >= utf8.RuneSelf && traitsOf(r).clings
}

func endClings(cluster string) bool {
	r, _ := utf8.DecodeLastRuneInString(cluster)
	return r >= utf8.RuneSelf && traitsOf(r).clings
}

// wouldMerge reports whether two cells, written one after the other, would be read back as others.
func wouldMerge(left, right string) bool {
	if !endClings(left) && !startClings(right) {
		return false
	}
	cluster, _ := firstCluster(left + right)
	return len(cluster) > len(left)
}

// firstCell returns the content and width of the first cell of packed text.
func firstCell(text string) (content string, width int) {
	r, n := utf8.DecodeRuneInString(text)
	if first := traitsOf(r); !first.clings && !startClings(text[n:]) {
		return text[:n], int(first.width)
	}
	return firstCluster(text)
}
