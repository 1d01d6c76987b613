// Package ui owns the operator's screen: what has the focus, where each key goes, and how the parts
// are put together.
package ui

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"runtime/debug"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	uv "github.com/charmbracelet/ultraviolet"

	"tandem/session"
	"tandem/ui/input"
)

// farewell is how long a terminal that has stopped reading may delay the end of Run.
const farewell = time.Second

// Options describes a terminal and what was asked for on its command line.
type Options struct {
	// In and Out are the terminal, in raw mode. A read or a write may outlast Run, so the caller closes them.
	In  io.Reader
	Out io.Writer
	// Env is the terminal's environment, not the hub's.
	Env        []string
	Cols, Rows int
	// Sizes brings later window sizes, as columns and rows.
	Sizes <-chan [2]int
	// Hosts each get a pane: an open one if there is one.
	Hosts          []string
	Private, Watch bool
}

// Run shows the hub on a terminal until the operator detaches, ctx ends or In does.
func Run(ctx context.Context, op *session.Operator, o Options) error { return run(ctx, op, o) }

func run(ctx context.Context, h hub, o Options) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if o.Cols <= 0 || o.Rows <= 0 {
		o.Cols, o.Rows = 80, 24
	}
	m := newModel(h, o)
	defer m.pacer.alarm.Stop()
	if err := guard(func() error { return m.start(o.Hosts) }); err != nil {
		return err
	}
	// Bubble Tea gets an empty input, not none, so that it still sets up the keyboard and asks what
	// the terminal can do. The answers reach it with the keys.
	p := tea.NewProgram(m, tea.WithContext(ctx), tea.WithInput(strings.NewReader("")), tea.WithOutput(returning{o.Out}),
		tea.WithEnvironment(append([]string{}, o.Env...)), tea.WithWindowSize(m.size.X, m.size.Y), tea.WithColorProfile(m.profile),
		tea.WithFPS(120), tea.WithoutSignalHandler())
	beside := func(work func()) {
		go func() { stop(guard(func() error { work(); return nil })) }()
	}
	beside(func() { input.Read(ctx, o.In, func(events []uv.Event) { deliver(p, events) }) })
	beside(func() { m.pacer.run(ctx, h.Changed(), o.Sizes, p.Send) })
	ended := make(chan error, 1)
	go func() { ended <- guard(func() error { _, err := p.Run(); return err }) }()

	var err error
	select {
	case err = <-ended:
	case <-ctx.Done():
		select {
		case err = <-ended:
		case <-time.After(farewell):
		}
	}
	switch {
	case errors.Is(err, tea.ErrProgramPanic), errors.Is(err, errPanic), errors.Is(context.Cause(ctx), errPanic):
		return errPanic
	case err != nil && ctx.Err() == nil:
		return fmt.Errorf("draw on the terminal: %w", err)
	}
	return nil
}

var errPanic = errors.New("this screen failed, and hub.log says how; the panes go on, so run tandem again")

// guard keeps a panic from the rest of the hub.
func guard(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("a terminal's screen panicked", "cause", cause, "stack", string(debug.Stack()))
			err = errPanic
		}
	}()
	return work()
}

// typed is the keys, pastes and mouse events of one read, which cost one drawing together.
type typed []uv.Event

func deliver(p *tea.Program, events []uv.Event) {
	var batch typed
	for _, event := range events {
		switch event.(type) {
		case uv.KeyPressEvent, uv.PasteEvent, uv.MouseEvent:
			batch = append(batch, event)
		default:
			p.Send(event)
		}
	}
	if len(batch) > 0 {
		p.Send(batch)
	}
}
