package tool

import (
	"context"

	"tandem/session"
	"tandem/session/job"
)

// Look does an action of one step that is as well done twice. take is the permit's method for it.
func Look[S session.Step, R any](ctx context.Context, call Call, step S, take func(*session.Permit, context.Context, S) (R, error)) (any, error) {
	return call.Do(ctx, session.Action{Steps: []session.Step{step}}, workOf(step, take))
}

// Act does an action of one step, which a retry with the same arguments joins. Once it runs, it runs to its end.
func Act[S session.Step, R any](ctx context.Context, call Call, step S, take func(*session.Permit, context.Context, S) (R, error)) (any, error) {
	return call.Do(ctx, once(step), workOf(step, take))
}

// Move is Act for a step that the agent may cancel at any time.
func Move[S session.Step, R any](ctx context.Context, call Call, step S, take func(*session.Permit, context.Context, S) (R, error)) (any, error) {
	return call.Do(ctx, once(step), session.Abortable(ctx, workOf(step, take)))
}

func once(step session.Step) session.Action {
	return session.Action{Steps: []session.Step{step}, Retry: job.UntilDelivered, Key: Key(step)}
}

func workOf[S, R any](step S, take func(*session.Permit, context.Context, S) (R, error)) session.Work {
	return func(ctx context.Context, permit *session.Permit) (any, error) { return take(permit, ctx, step) }
}
