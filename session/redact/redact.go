// Package redact owns the masking of secrets in text that goes to an agent or the audit log.
package redact

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"regexp"
)

var (
	named       = regexp.MustCompile(`(_(?:PASSWORD|SECRET|TOKEN|KEY)=)([^\s\[$]\S*)`)
	placeholder = regexp.MustCompile(`\[REDACTED:[0-9a-f]{8}\]`)
)

// Redactor masks secrets.
type Redactor struct{ key string }

// New returns a Redactor with a key of its own.
func New() *Redactor { return &Redactor{key: rand.Text()} }

// Text masks the secrets in text.
func (r *Redactor) Text(text string) string {
	return named.ReplaceAllStringFunc(text, func(s string) string {
		m := named.FindStringSubmatch(s)
		sum := sha256.Sum256([]byte(r.key + m[2]))
		return fmt.Sprintf("%s[REDACTED:%x]", m[1], sum[:4])
	})
}

// Rows masks the rows of a screen.
func (r *Redactor) Rows(rows []string, _ []bool) []string {
	out := make([]string, len(rows))
	for i, row := range rows {
		out[i] = r.Text(row)
	}
	return out
}

// Placeholder returns the first placeholder in text.
func Placeholder(text string) (string, bool) {
	found := placeholder.FindString(text)
	return found, found != ""
}
