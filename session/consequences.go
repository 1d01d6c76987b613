package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"tandem/session/approval"
	"tandem/session/internal/conn"
	"tandem/session/internal/lookup"
	"tandem/session/risk"
	"tandem/session/shell"
)

func targetsOf(claims []claim) []risk.Target {
	var targets []risk.Target
	for _, c := range claims {
		for _, part := range c.judgement.Parts {
			for _, t := range part.Targets {
				if !slices.ContainsFunc(targets, func(other risk.Target) bool { return other.Word == t.Word && other.Pattern == t.Pattern }) {
					targets = append(targets, t)
				}
			}
		}
	}
	return targets
}

// lookUpAll is lookUp for claims that may each have a pane of their own.
func (h *Hub) lookUpAll(ctx context.Context, claims []claim) []approval.Consequence {
	if !severalPanes(claims) {
		return h.lookUp(ctx, claims)
	}
	found := make([][]approval.Consequence, len(claims))
	var looking sync.WaitGroup
	for i, c := range claims {
		looking.Go(func() {
			defer recoverAs(new(error), "a look-up")
			found[i] = h.lookUp(ctx, []claim{c})
			for j := range found[i] {
				found[i][j].Path = c.host + ": " + found[i][j].Path
			}
		})
	}
	looking.Wait()
	return slices.Concat(found...)
}

// lookUp finds what the claims of a request would delete or overwrite. They share a pane or a host.
func (h *Hub) lookUp(ctx context.Context, claims []claim) []approval.Consequence {
	c := claims[0]
	targets, empty := withVariables(ctx, claims)
	var found []approval.Consequence
	switch {
	case c.pane != nil && (c.place.Nested() || !c.place.Shell.Marked() || !c.pane.Situation().AtPrompt):
		found = lookup.Describe(targets, "this shell may be another user's, or on another machine")
	case c.pane != nil:
		found = lookup.Look(ctx, c.pane.wired.Load().link, targets)
	default:
		link, err := h.pool.Link(ctx, conn.Target{Alias: c.host}, func(context.Context, conn.Question) (string, error) {
			return "", errors.New("a look-up asks nothing")
		})
		if found = lookup.Describe(targets, "the host did not answer"); err == nil {
			found = lookup.Look(ctx, link, targets)
		}
	}
	for i := range found {
		if names := empty[found[i].Path]; len(names) > 0 {
			found[i].Warning = fmt.Sprintf("$%s is empty in this shell, so this is %s", strings.Join(names, " and $"), targets[i].Pattern)
		} else if found[i].Warning == "" && len(found[i].Names) == 0 && followsChange(claims, found[i].Path) {
			found[i].Warning = "an earlier command in this text may put something there"
		}
	}
	return found
}

// followsChange reports whether something is changed before the command that has a target.
func followsChange(claims []claim, word string) (changed bool) {
	for _, c := range claims {
		for _, part := range c.judgement.Parts {
			if changed && slices.ContainsFunc(part.Targets, func(t risk.Target) bool { return t.Word == word }) {
				return true
			}
			changed = changed || part.Class > risk.Read
		}
	}
	return false
}

// withVariables asks the pane's shell for the variables in the targets, and judges the claims again
// with them. It also returns, for each word, those that are empty.
func withVariables(ctx context.Context, claims []claim) (targets []risk.Target, empty map[string][]string) {
	targets = targetsOf(claims)
	var names []string
	for _, t := range targets {
		names = append(names, t.Vars...)
	}
	if len(names) == 0 || len(claims) != 1 || claims[0].pane == nil {
		return targets, nil
	}
	c := claims[0]
	// A variable that the text itself names otherwise may be set by it.
	names = slices.DeleteFunc(names, func(name string) bool { return !shell.OnlyExpands(c.text, name) })
	values := c.pane.Variables(ctx, names)
	var assignments string
	for name, value := range values {
		assignments += name + "=" + shell.Quote(value) + "\n"
	}
	c.judgement = judgeCommand(assignments+c.text, c.place)
	resolved := targetsOf([]claim{c})
	if len(values) == 0 || len(resolved) == 0 {
		return targets, nil
	}
	empty = map[string][]string{}
	for _, t := range targets {
		for _, name := range t.Vars {
			if value, known := values[name]; known && value == "" {
				empty[t.Word] = append(empty[t.Word], name)
			}
		}
	}
	return resolved, empty
}
