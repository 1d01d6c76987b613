package cli

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"

	"tandem/session"
)

// Hosts prints where each alias leads, and fails after that if a file could not be read whole.
func Hosts(ctx context.Context, w io.Writer, dir string, asJSON bool) error {
	hosts, problem := session.ListHosts(ctx, dir, os.Environ())
	if hosts == nil {
		return problem
	}
	if asJSON {
		return errors.Join(json.NewEncoder(w).Encode(hosts), problem)
	}
	rows := [][]string{{"ALIAS", "ADDRESS", "JUMP", "FROM", "MODE", "TAGS", "DESCRIPTION"}}
	for _, h := range hosts {
		address := h.Address().String()
		if h.Problem != "" {
			address = "unknown"
		}
		rows = append(rows, []string{h.Alias, address, h.Jump, h.Source, h.Mode, strings.Join(h.Tags, ","), h.Description})
	}
	return errors.Join(writeTable(w, rows), problem)
}
