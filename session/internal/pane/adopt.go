package pane

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"tandem/session/risk"
	"tandem/session/shell"
)

// adoptTime is how long a shell may take over each of the two steps of its set-up.
const adoptTime = 5 * time.Second

// adoption is the giving of hooks to a shell that was started without them.
type adoption struct {
	timeout    *time.Timer
	identified bool
}

// atShellPrompt reports whether the cursor seems to stand at a shell's prompt.
func (p *Pane) atShellPrompt() bool {
	line, modes := p.Screen.CursorLine(), p.Screen.Modes()
	return !modes.AltScreen && !p.unsent && (shell.IsPrompt(line) || modes.BracketedPaste && !shell.AsksInput(line))
}

// adoptable reports whether what runs in the pane is a shell on this host, waiting at its prompt.
// When the agent insists, it is enough that something waits.
func (p *Pane) adoptable(insist bool) bool {
	line := p.Screen.CursorLine()
	if p.armed || p.adoption != nil || p.refusedAt == p.serial || p.unsent || p.hint == Password || p.Screen.Modes().AltScreen {
		return false
	}
	if p.current == nil {
		return insist && p.state == Starting && line != ""
	}
	if len(p.shells) == 0 {
		return insist && line != ""
	}
	if !p.current.begun || !p.place().Shell.Marked() {
		return false
	}
	isShell := risk.Identify(p.current.Text, line, p.place().Context()).Kind == risk.Shell
	if insist {
		return isShell || p.hint != "" || line != ""
	}
	return isShell && p.atShellPrompt() && !p.hopped()
}

var hop = regexp.MustCompile(`[$#%>❯] +(sudo +|exec +)?(ssh|mosh|telnet) `)

// hopped reports whether the screen shows a login to another machine since the command started.
func (p *Pane) hopped() bool {
	lines, _ := p.Screen.Lines()
	for _, line := range slices.Backward(lines) {
		if hop.MatchString(line) {
			return true
		}
		if strings.HasSuffix(line, " "+p.current.Text) {
			break
		}
	}
	return false
}

func (p *Pane) adopt() {
	a := &adoption{}
	a.timeout = time.AfterFunc(adoptTime, func() {
		defer p.Survive()
		p.lock()
		defer p.unlock()
		if p.adoption == a && p.state != Closed {
			p.abandonAdoption()
		}
	})
	p.adoption, p.muted = a, true
	p.lastLevel++
	p.serial++
	// This line is echoed, so it does not carry the secret.
	p.scanner.Nonce = newSecret()
	p.out.write(shell.SetupLine(p.scanner.Nonce))
	p.stir()
}

func (p *Pane) identified(kind shell.Kind) {
	if a := p.adoption; a != nil && !a.identified {
		a.identified, p.scanner.Nonce = true, ""
		a.timeout.Reset(adoptTime)
		p.out.write(shell.Hooks{Secret: p.scanner.Secret, Level: p.lastLevel}.Setup(kind))
	}
}

// adopted handles a shell's greeting, which ends its set-up if it had one.
func (p *Pane) adopted() {
	if p.adoption == nil {
		return
	}
	p.adoption.timeout.Stop()
	p.adoption = nil
	p.replaceEcho("# tandem: this shell now marks its commands")
	if p.current != nil {
		p.current.Nested = len(p.shells) > 0
		p.finish(nil)
	}
	p.input = input{typist: p.typist, deferred: p.deferred}
}

// abandonAdoption gives up a set-up that got no answer. It is not tried again until someone types.
func (p *Pane) abandonAdoption() {
	a := p.adoption
	if a == nil {
		return
	}
	a.timeout.Stop()
	if a.identified {
		// The echo holds the secret.
		p.echo = []byte("\r\n")
	}
	p.adoption, p.scanner.Nonce, p.refusedAt = nil, "", p.serial
	p.unmute()
	if len(p.shells) == 0 {
		p.shells = []level{{Place: Place{Shell: shell.None}}}
	}
	p.sendDeferred()
	p.stir()
}

// Context is the place as the classifier needs it.
func (place Place) Context() risk.Context {
	context := risk.Context{Dir: place.Dir, Home: place.Home}
	switch place.Shell {
	case shell.Sh, shell.None:
		context.Plain = true
	case shell.Zsh:
		context.Dialect = risk.Zsh
	case shell.Fish:
		context.Dialect = risk.Fish
	}
	return context
}
