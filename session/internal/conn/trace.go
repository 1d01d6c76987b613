package conn

import "context"

// Step is a stage of a login, on the way to a host or on one of its hops.
type Step struct {
	Host, Name string
	// Detail is empty when the step begins, and says how it went when it has succeeded.
	Detail string
}

type traceKey struct{}

// WithTrace returns a context whose logins report their steps.
func WithTrace(ctx context.Context, report func(Step)) context.Context {
	return context.WithValue(ctx, traceKey{}, report)
}

func trace(ctx context.Context, host, name, detail string) {
	if report, ok := ctx.Value(traceKey{}).(func(Step)); ok {
		report(Step{host, name, detail})
	}
}
