package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"tandem/session"
	"tandem/theme"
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

// Doctor prints each step as it ends, and reports whether all went well.
func Doctor(ctx context.Context, w io.Writer, dir, name string) (healthy bool) {
	healthy = true
	session.Doctor{Dir: dir, Env: os.Environ(), Ask: askHere, Report: func(f session.Finding) {
		verdict := "ok"
		if f.Failed {
			verdict, healthy = "FAILED", false
		}
		step := theme.Visible(strings.TrimSpace(f.Host + " " + f.Step))
		fmt.Fprintf(w, "%-6s  %-*s  %s\n", verdict, len(name)+11, step, theme.Visible(strings.ReplaceAll(f.Detail, "\n", "; ")))
	}}.Examine(ctx, name)
	return healthy
}

// askHere asks in this terminal.
func askHere(ctx context.Context, prompt string, secret bool) (string, error) {
	in := int(os.Stdin.Fd())
	saved, err := term.GetState(in)
	if err != nil {
		return "", fmt.Errorf("there is no terminal to ask %q in", prompt)
	}
	defer func() { _ = term.Restore(in, saved) }()
	fmt.Fprint(os.Stderr, theme.Visible(strings.ReplaceAll(prompt, "\n", " ")), " ")
	var answer []byte
	read := make(chan error, 1)
	go func() {
		var err error
		if secret {
			answer, err = term.ReadPassword(in)
			fmt.Fprintln(os.Stderr)
		} else {
			answer, _, err = bufio.NewReader(os.Stdin).ReadLine()
		}
		read <- err
	}()
	select {
	case err := <-read:
		return string(answer), err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}
