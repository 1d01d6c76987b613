// Package ui owns the operator's screen: focus, and the routing of keys to its parts.
package ui

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"

	"tandem/session"
	"tandem/session/approval"
	"tandem/theme"
)

// Options describes the terminal that Run draws on.
type Options struct {
	In             io.Reader
	Out            io.Writer
	Env            []string
	Cols, Rows     int
	Sizes          <-chan [2]int
	Hosts          []string
	Private, Watch bool
}

type changed struct{}

type endingReader struct {
	io.Reader
	end func()
}

func (r endingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil {
		r.end()
	}
	return n, err
}

// Run shows the hub until the operator detaches, ctx ends or In does.
func Run(ctx context.Context, op *session.Operator, o Options) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	m := &model{op: op, cols: o.Cols, rows: o.Rows, snap: op.Snapshot()}
	for _, alias := range o.Hosts {
		i := slices.IndexFunc(m.snap.Panes, func(p session.PaneInfo) bool { return p.Host == alias })
		var err error
		if i >= 0 {
			m.pane = m.snap.Panes[i].ID
		} else if m.pane, err = op.Open(alias, o.Private); err != nil {
			return err
		}
	}
	p := tea.NewProgram(m, tea.WithContext(ctx), tea.WithInput(endingReader{o.In, cancel}), tea.WithOutput(o.Out), tea.WithEnvironment(o.Env),
		tea.WithWindowSize(o.Cols, o.Rows), tea.WithoutSignalHandler(), tea.WithFPS(120), tea.WithColorProfile(colorprofile.Env(o.Env)))
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case size := <-o.Sizes:
				p.Send(tea.WindowSizeMsg{Width: size[0], Height: size[1]})
			case <-op.Changed():
				p.Send(changed{})
				time.Sleep(8 * time.Millisecond)
			}
		}
	}()
	if _, err := p.Run(); ctx.Err() == nil {
		return err
	}
	return nil
}

type model struct {
	op               *session.Operator
	snap             session.Snapshot
	cols, rows, host int
	pane, text       string
	hosts, prefixed  bool
	review           *approval.Request
	opened           time.Time
}

func (m *model) Init() tea.Cmd { return nil }

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.cols, m.rows = msg.Width, msg.Height
	case tea.PasteMsg:
		if s := m.op.Screen(m.pane); s != nil && m.review == nil {
			_, _ = m.op.Type(m.pane, s.EncodePaste(msg.Content))
		}
	case tea.KeyPressMsg:
		if m.prefixed && msg.String() == "d" {
			return m, tea.Quit
		}
		m.key(msg)
	}
	m.snap = m.op.Snapshot()
	if m.op.Screen(m.pane) == nil && len(m.snap.Panes) > 0 {
		m.pane = m.snap.Panes[0].ID
	}
	m.op.View(map[string][2]int{m.pane: {m.cols - 18, m.rows - 3}})
	return m, nil
}

func (m *model) key(k tea.KeyPressMsg) {
	name, s := k.String(), m.op.Screen(m.pane)
	switch {
	case m.prefixed:
		m.prefixed = false
		switch i := slices.IndexFunc(m.snap.Panes, func(p session.PaneInfo) bool { return p.ID == m.pane }); {
		case name == "a" && len(m.snap.Requests) > 0:
			m.review, m.opened, m.text = &m.snap.Requests[0], time.Now(), ""
		case name == "h":
			m.hosts = true
		case name == "o" && i >= 0:
			m.hosts, m.pane = false, m.snap.Panes[(i+1)%len(m.snap.Panes)].ID
		case name == "t" && i >= 0:
			_ = m.op.TakeOver(m.pane, !m.snap.Panes[i].TakenOver)
		case name == "p":
			_ = m.op.Pause(!m.snap.Paused)
		}
	case name == m.snap.Prefix:
		m.prefixed = true
	case m.review != nil:
		typed := m.review.Kind >= approval.Secret
		switch {
		case typed && name == "enter", !typed && name == "y" && time.Since(m.opened) > 300*time.Millisecond:
			_ = m.op.Answer(m.review.ID, approval.Answer{Choice: approval.Once, Text: m.text})
		case !typed && name == "n":
			_ = m.op.Answer(m.review.ID, approval.Answer{})
		case name != "esc":
			m.text += k.Text
			return
		}
		m.review = nil
	case s != nil && !m.hosts:
		_, _ = m.op.Type(m.pane, s.EncodeKey(uv.Key(k.Key())))
	case name == "down":
		m.host = min(m.host+1, len(m.op.Hosts())-1)
	case name == "up":
		m.host = max(m.host-1, 0)
	case name == "enter":
		m.pane, _ = m.op.Open(m.op.Hosts()[m.host].Alias, false)
		m.hosts = false
	}
}

func (m *model) View() tea.View {
	side, body := []string{"HOSTS"}, []string{""}
	for i, h := range m.op.Hosts() {
		side = append(side, map[bool]string{true: "> ", false: "  "}[i == m.host]+theme.Visible(h.Alias))
	}
	v := tea.View{AltScreen: true}
	if r := m.review; r != nil {
		body = append(body, theme.Visible(r.Text), theme.Visible(strings.Join(r.Reasons, "; ")), "y approve once   n deny")
	} else if s := m.op.Screen(m.pane); s != nil {
		f := s.Frame()
		body, v.Cursor = append([]string{m.pane}, f.Rows...), tea.NewCursor(18+f.Cursor.X, 1+f.Cursor.Y)
	}
	side, body = append(side, make([]string, m.rows)...), append(body, make([]string, m.rows)...)
	for y := range m.rows - 2 {
		v.Content += fmt.Sprintf("%-17s %s\n", ansi.Truncate(side[y], 17, ""), body[y])
	}
	if len(m.snap.Requests) > 0 {
		r := m.snap.Requests[0]
		v.Content += theme.Visible(fmt.Sprintf("APPROVAL %d  %s on %s: %s", len(m.snap.Requests), r.Agent, r.Host, r.Text))
	}
	v.Content += "\n" + m.snap.Prefix + "  then:  h hosts   o next pane   a review   d detach"
	return v
}
