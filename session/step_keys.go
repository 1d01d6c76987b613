package session

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"tandem/session/internal/pane"
	"tandem/session/redact"
	"tandem/session/shell"
)

const (
	// MaxInput is the size of the longest raw input.
	MaxInput = 64 << 10
	// turnPatience is how long keys wait for someone else to finish typing.
	turnPatience = 3 * time.Second
	// Between two strokes, a program's output must pause for strokeGap, or go on for strokeLimit.
	strokeGap, strokeLimit = 15 * time.Millisecond, 300 * time.Millisecond
	// interruptTime is how long the end of an interrupted command is waited for.
	interruptTime = time.Second
)

// Keys is the step of typing raw input into a pane.
type Keys struct {
	Where
	Input string
	// AddEnter adds Enter to what looks like a line, unless the pane wants keys or a password.
	AddEnter bool
	// Wait is how long the pane is watched afterwards, unless a command ends sooner.
	Wait time.Duration

	lp    *livePane
	added bool
	// judged is the situation in which the operator was last asked, until keys have gone into it.
	judged *pane.Situation
}

func (s *Keys) prepare(ctx context.Context, p *Permit) ([]claim, error) {
	if len(s.Input) > MaxInput {
		return nil, Errorf(CodeInvalidArguments, "input is %d bytes, and the limit is %d; send it in parts, or use exec", len(s.Input), MaxInput)
	}
	lp, alias, err := p.agent.find(s.Where)
	if err != nil {
		return nil, err
	}
	about := subject{host: alias, text: s.Input, acts: true, quiet: true}
	secret := lp != nil && shell.AsksPassword(lp.Screen.CursorLine())
	if secret {
		about.text = "(typed at a password prompt)"
	}
	if err := cmp.Or(p.about(about), p.agent.barred()); err != nil {
		return nil, err
	}
	if _, err := p.judge(claim{host: alias, text: s.Input}); err != nil {
		return nil, err
	}
	if s.lp, _, err = p.ensure(ctx, lp, opening{host: alias}, s.Console); err != nil {
		return nil, err
	}
	sit, err := s.awaitTurn(ctx, p)
	if err != nil {
		return nil, err
	}
	me := p.agent.id.name
	p.subject.place, p.subject.quiet, p.abandon = sit.Place, sit.AtPrompt && sit.Shell.Marked(), func() { s.lp.Withdraw(me) }
	// A secret may be known for one only together with what was typed before it.
	before := sit.Line.Text + sit.Typed[strings.LastIndexAny(sit.Typed, "\r\n")+1:]
	if !secret && before != "" && len(redact.Find(before+s.Input)) > 0 {
		p.subject.text = before + s.Input
	}
	if s.AddEnter && utf8.RuneCountInString(s.Input) > 1 && !strings.ContainsFunc(s.Input, unicode.IsControl) && !sit.Fullscreen && !secret {
		s.Input, s.added = s.Input+"\r", true
	}
	strokes, lines := foresee(sit, me, s.Input)
	claims := make([]claim, len(strokes))
	for i, st := range strokes {
		claims[i] = s.claimOf(st, sit, lines[i])
		claims[i].command = sit.AtPrompt && sit.Line.Empty() && st.enters && st.keys == s.Input && !st.judgement.Incomplete
	}
	s.judged = &sit
	return claims, nil
}

func (s *Keys) claimOf(st stroke, sit pane.Situation, line int) claim {
	return claim{host: s.lp.host, pane: s.lp, place: sit.Place, text: st.text, judgement: st.judgement, insist: st.insist, line: line}
}

func (s *Keys) awaitTurn(ctx context.Context, p *Permit) (pane.Situation, error) {
	s.lp.awaitFirstPrompt(ctx)
	limited, cancel := context.WithTimeout(ctx, turnPatience)
	defer cancel()
	sit, err := s.lp.AwaitTurn(limited, p.agent.id.name)
	return sit, cmp.Or(context.Cause(ctx), s.lp.explain(err))
}

// Sent is what came of raw input.
type Sent struct {
	Pane  Pane
	Bytes int
	// AddedEnter says that Enter was added, and Edited what the operator sent instead.
	AddedEnter bool
	Edited     string
	// Printed counts the bytes of output since, and Exit is the status of a command that has ended since.
	Printed int
	Exit    *int
}

// Keys types the input stroke by stroke. Each is judged again in the situation that it really meets.
func (p *Permit) Keys(ctx context.Context, s *Keys) (Sent, error) {
	if err := p.take(s); err != nil {
		return Sent{}, err
	}
	sent := Sent{Pane: Pane{p.agent, s.lp}, AddedEnter: s.added, Edited: p.edited}
	if p.edited != "" {
		s.Input = p.edited + "\r"
	}
	start := s.lp.Info()
	finished := start.Finished
	for sent.Bytes < len(s.Input) {
		if sent.Bytes > 0 {
			s.lp.AwaitCalm(ctx, strokeGap, strokeLimit)
		}
		finished = s.lp.Info().Finished
		n, err := s.strike(ctx, p, sent.Bytes)
		if err != nil {
			failure := Explain(err)
			if failure.BytesSent = &sent.Bytes; sent.Bytes > 0 {
				failure.Message = "after the first part of the input was sent (see bytes_sent): " + failure.Message
			}
			return Sent{}, failure
		}
		sent.Bytes += n
	}
	if s.Wait > 0 {
		watching, cancel := context.WithTimeout(ctx, s.Wait)
		defer cancel()
		s.lp.AwaitFinished(watching, finished)
		sent.Exit = p.agent.exitSince(s.lp, finished)
	}
	sent.Printed, p.outcome = s.lp.Info().Printed-start.Printed, "sent"
	return sent, nil
}

// strike sends the next stroke, and returns its length.
func (s *Keys) strike(ctx context.Context, p *Permit, from int) (int, error) {
	me := p.agent.id.name
	for asked := false; ; {
		sit, err := s.awaitTurn(ctx, p)
		if err != nil {
			return 0, err
		}
		if was := s.judged; was != nil && len(p.approved) > 0 && (was.Place != sit.Place || was.Command.Seq != sit.Command.Seq) {
			return 0, stale(moved(was.Place, sit.Place))
		}
		st := nextStroke(sit, me, s.Input[from:], "")
		if st.unsure && !asked {
			s.lp.Establish(ctx)
			asked = true
			continue
		}
		if st.submits() && p.edited == "" {
			c := s.claimOf(st, sit, max(strings.Count(s.Input[:from], "\n")-strings.Count(st.line.Before, "\n"), 0))
			if p.decidedBy == "grant" && st.keys == s.Input {
				c.command = true
			}
			approved := len(p.approved)
			if err := p.decide(ctx, []claim{c}); err != nil {
				return 0, err
			}
			if len(p.approved) > approved {
				s.judged = &sit
				continue
			}
		}
		if err := p.agent.barred(); err != nil {
			return 0, err
		}
		if !p.begun {
			if err := p.begin(); err != nil {
				return 0, err
			}
			p.job.Acted(nil)
		}
		if err := s.lp.Send(me, st.keys, sit); !errors.Is(err, pane.ErrMoved) {
			s.judged = nil
			return len(st.keys), s.lp.explain(err)
		}
		asked = false
	}
}

// Interrupt is the step of pressing Ctrl-C or Ctrl-D in a pane.
type Interrupt struct {
	Where
	EndOfInput bool

	lp     *livePane
	judged pane.Situation
}

func (s *Interrupt) prepare(ctx context.Context, p *Permit) (_ []claim, err error) {
	if s.lp, err = p.agent.findOpen(s.Where); err != nil {
		return nil, err
	}
	if err := p.awaitLogin(ctx, s.lp, false); err != nil {
		return nil, err
	}
	me := p.agent.id.name
	// A shell that has not yet started the command would lose the key.
	settling, cancel := context.WithTimeout(ctx, strokeLimit)
	defer cancel()
	_, _ = s.lp.AwaitTurn(settling, me)
	sit := s.lp.Situation()
	c := claim{host: s.lp.host, pane: s.lp, place: sit.Place, text: "press Ctrl-C"}
	if s.judged = sit; s.EndOfInput {
		c.text = "press Ctrl-D"
	}
	if err := p.about(subject{host: c.host, pane: s.lp.id, place: c.place, text: c.text, acts: true}); err != nil {
		return nil, err
	}
	switch running := sit.Command.Seq > 0; {
	case s.lp.Info().TakenOver:
		return nil, explainBusy(&pane.Busy{Reason: pane.TakenOver})
	case running && sit.Command.Agent != me:
		c.insist = "interrupts what " + nameOf(sit.Command.Agent) + " is running: " + clip(sit.Command.Text)
	case running:
	case s.EndOfInput:
		c.insist = "ends the pane's shell"
	case sit.Typist != me && (sit.Unsent || !sit.Shell.Marked() && s.lp.openedBy != me):
		c.insist = "interrupts " + nameOf(sit.Typist)
	}
	if c.insist == "" {
		return nil, nil
	}
	return []claim{c}, nil
}

// Interrupt presses the key, unless what it was meant for has ended, and waits briefly for that end.
func (p *Permit) Interrupt(ctx context.Context, s *Interrupt) (_ Pane, exit *int, err error) {
	if err := p.take(s); err != nil {
		return Pane{}, nil, err
	}
	// Stopping must work even when nothing can be written down.
	_ = p.begin()
	me, finished := p.agent.id.name, s.lp.Info().Finished
	if s.judged.Command.Seq > 0 {
		finished = s.judged.Command.Seq - 1
	}
	for err = pane.ErrMoved; errors.Is(err, pane.ErrMoved); {
		sit := s.lp.Situation()
		keys := shell.Interrupt
		if s.EndOfInput {
			if keys = shell.EndOfInput; sit.Unsent && !sit.Fullscreen {
				// Ctrl-D would hand the unsent text to its reader, unjudged.
				keys = shell.KillLine + keys
			}
		}
		idle := sit.AtPrompt && sit.Shell.Marked() && !sit.Unsent && !s.EndOfInput
		if err = nil; sit.Command.Seq == s.judged.Command.Seq && sit.Place == s.judged.Place && !idle {
			err = s.lp.Send(me, keys, sit)
		}
	}
	if err != nil {
		return Pane{}, nil, s.lp.explain(err)
	}
	watching, cancel := context.WithTimeout(ctx, interruptTime)
	defer cancel()
	_ = s.lp.AwaitReady(watching, true)
	return Pane{p.agent, s.lp}, p.agent.exitSince(s.lp, finished), nil
}
