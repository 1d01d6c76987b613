// Package admin owns the toolset through which an agent reads and changes its own rules. Whatever
// loosens one waits for the operator.
package admin

import (
	"context"

	"tandem/session"
	"tandem/session/job"
	"tandem/session/policy"
	"tandem/tools/tool"
)

// Tools returns the toolset. names lists every tool there is.
func Tools(names func() []string) []tool.Tool { return []tool.Tool{toolsConfig(names), hostSecurity} }

// apply makes a change, if there is one, and then returns what report finds.
func apply(ctx context.Context, call tool.Call, change *policy.Change, text string, report func() any) (any, error) {
	if change == nil {
		return call.Do(ctx, session.Action{}, func(context.Context, *session.Permit) (any, error) { return report(), nil })
	}
	step := &session.Rule{Change: *change, Text: text}
	action := session.Action{Steps: []session.Step{step}, Retry: job.WhilePending, Key: tool.Key(change)}
	return call.Do(ctx, action, func(_ context.Context, permit *session.Permit) (any, error) {
		if err := permit.Rule(step); err != nil {
			return nil, err
		}
		return report(), nil
	})
}

func invalid(format string, args ...any) error {
	return session.Errorf(session.CodeInvalidArguments, format, args...)
}
