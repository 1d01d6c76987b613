package redact

import (
	"sort"
	"strings"
)

// Secrets is the secrets of one text, by which its placeholders can be turned back.
type Secrets struct {
	redactor *Redactor
	text     string
	spans    []Span
	// values has an empty value for a placeholder that stands for two.
	values map[string]string
}

// Secrets finds the secrets of a text.
func (r *Redactor) Secrets(text string) Secrets {
	s := Secrets{redactor: r, text: text, spans: Find(text), values: map[string]string{}}
	for _, span := range s.spans {
		value := text[span.Start:span.End]
		placeholder := r.Mask(value)
		if other, taken := s.values[placeholder]; taken && other != value {
			value = ""
		}
		s.values[placeholder] = value
	}
	return s
}

// Splits reports whether an offset lies inside a secret.
func (s Secrets) Splits(offset int) bool {
	i := sort.Search(len(s.spans), func(i int) bool { return s.spans[i].End > offset })
	return i < len(s.spans) && s.spans[i].Start < offset
}

// Restore puts the secrets in place of their placeholders. It stops at a placeholder that is not one
// of theirs, unless the text had that very one written out.
func (s Secrets) Restore(masked string) (restored, unknown string) {
	var out strings.Builder
	for {
		placeholder, found := Placeholder(masked)
		if !found {
			return out.String() + masked, ""
		}
		value := s.values[placeholder]
		if value == "" {
			if value = placeholder; !strings.Contains(s.text, placeholder) {
				return "", placeholder
			}
		}
		before, after, _ := strings.Cut(masked, placeholder)
		out.WriteString(before)
		out.WriteString(value)
		masked = after
	}
}

// Hide masks another version of the text, in which a secret may have lost the name that gave it away.
// One that the text also holds in the open is masked only where it is still found.
func (s Secrets) Hide(version string) string {
	masked, open := s.redactor.Text(version), replace(s.text, s.spans, func(string) string { return "\n" })
	for placeholder, value := range s.values {
		if value != "" && strings.Contains(masked, value) && !strings.Contains(open, value) {
			masked = replaceOutside(masked, value, placeholder)
		}
	}
	return masked
}

// replaceOutside replaces a value wherever it is not part of a placeholder.
func replaceOutside(text, value, with string) string {
	var out strings.Builder
	for {
		placeholder, found := Placeholder(text)
		if !found {
			return out.String() + strings.ReplaceAll(text, value, with)
		}
		before, after, _ := strings.Cut(text, placeholder)
		out.WriteString(strings.ReplaceAll(before, value, with))
		out.WriteString(placeholder)
		text = after
	}
}
