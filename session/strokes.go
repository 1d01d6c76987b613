package session

import (
	"regexp"
	"strings"

	"tandem/session/internal/pane"
	"tandem/session/risk"
	"tandem/session/shell"
)

// signalKeys end or stop a running program: Ctrl-C, Ctrl-D, Ctrl-Z and Ctrl-\.
const signalKeys = "\x03\x04\x1a\x1c"

// stroke is the next piece of some raw input: keys that can go out together, since at most the last
// of them makes anything happen.
type stroke struct {
	keys string
	// text is what they submit, if judgement has parts or insist is set.
	text      string
	judgement risk.Judgement
	insist    string
	// enters says that they end in Enter.
	enters bool
	// unsure says that only the line editor can tell text.
	unsure bool
	// line is the prompt's line just before the key that acts, or after keys if none does.
	line shell.Line
}

func (s stroke) submits() bool { return len(s.judgement.Parts) > 0 || s.insist != "" }

// nextStroke cuts the first stroke off an agent's input. earlier is shell lines that will have run
// by then, and may change the directory.
func nextStroke(sit pane.Situation, agent, input, earlier string) stroke {
	if sit.AtPrompt {
		return strokeAtPrompt(sit, input, earlier)
	}
	return strokeAhead(sit, agent, input)
}

func strokeAtPrompt(sit pane.Situation, input, earlier string) stroke {
	s := stroke{line: sit.Line}
	for len(s.keys) < len(input) {
		key := shell.NextKey(input[len(s.keys):], sit.Shell.Editor())
		if !s.line.Runs(key) && (key.Kind != shell.EOF || !s.line.Empty()) {
			s.keys, s.line = input[:len(s.keys)+len(key.Bytes)], s.line.Press(key, sit.Shell)
			if key.Kind == shell.Cancel {
				break
			}
			continue
		}
		if s.line.Unsure && s.keys != "" {
			// The editor must have these keys before it can be asked.
			break
		}
		s.keys, s.enters, s.unsure = s.keys+key.Bytes, key.Kind == shell.Enter, s.line.Unsure
		s.judgeLine(sit, key, earlier)
		break
	}
	return s
}

func (s *stroke) judgeLine(sit pane.Situation, key shell.Key, earlier string) {
	context := sit.Context()
	context.History = sit.Shell != shell.Fish
	s.text = s.line.Before + s.line.Text
	switch {
	case key.Kind == shell.EOF && s.line.Empty():
		s.text = "exit"
		s.judgement = judgeCommand(s.text, sit.Place)
		return
	case sit.Shell == shell.Raw:
		s.judgement = judgeCommand(s.text, sit.Place)
	case key.Kind == shell.Enter:
		s.judgement = judgeAfter(earlier, s.text, func(text string) risk.Judgement { return risk.Entered(text, context) })
	default:
		s.judgement = risk.Line(s.text, context)
	}
	switch {
	case key.Kind == shell.Strange || key.Kind == shell.EOF:
		s.text += key.Bytes
		s.judgement = merge(s.judgement, unknowable(s.text, "presses a key that can run the line, or change what other keys do"))
	case s.line.Unsure || s.line.BeforeLost:
		// What the screen shows is the best that the operator can be given.
		if s.line.Unsure {
			s.text = s.line.Before + sit.Prompt
			s.judgement = risk.Judgement{}
		}
		s.judgement = merge(s.judgement, unknowable(s.text, "submits a line that could not be established; look at the pane"))
		s.judgement.Incomplete = false
	}
}

var changesDir = regexp.MustCompile(`\b(cd|pushd|popd)\b`)

// judgeAfter judges text as it would run after some earlier lines.
func judgeAfter(earlier, text string, judge func(string) risk.Judgement) risk.Judgement {
	if changesDir.MatchString(earlier) {
		if j := shifted(judge(earlier+text), -len(earlier), -strings.Count(earlier, "\n")); len(j.Parts) > 0 {
			return j
		}
	}
	return judge(text)
}

// strokeAhead is for keys that go to a running program, or wait behind it for the shell.
func strokeAhead(sit pane.Situation, agent, input string) stroke {
	ends := "\r\n" + signalKeys
	end := strings.IndexAny(input, ends)
	if end < 0 || end > 0 && (sit.Fullscreen || input[end] == shell.Interrupt[0]) {
		// Keys in a full-screen program may end it, so Enter waits to see who will read it.
		if end < 0 {
			end = len(input)
		}
		s := stroke{keys: input[:end]}
		s.judgeTyped(sit, s.keys, false)
		return s
	}
	s := stroke{keys: input[:end+1], enters: strings.IndexByte(signalKeys, input[end]) < 0}
	if s.enters || input[end] == shell.EndOfInput[0] && !sit.Fullscreen {
		// Ctrl-D too hands a line to its reader.
		s.judgeTyped(sit, input[:end], true)
	}
	if owner := sit.Command.Agent; !s.enters && owner != agent && sit.Command.Seq > 0 && s.judgement.Class < risk.Risky {
		s.text, s.insist = s.keys, "interrupts what "+nameOf(owner)+" is running: "+clip(sit.Command.Text)
	}
	return s
}

func (s *stroke) judgeTyped(sit pane.Situation, keys string, submitted bool) {
	context := sit.Context()
	start := strings.LastIndexAny(sit.Typed, "\r\n"+shell.Interrupt) + 1
	typing := risk.Typing{Earlier: sit.Typed[:start], Line: sit.Typed[start:] + keys, Fullscreen: sit.Fullscreen}
	line, sure := shell.Edited(typing.Line)
	if s.text = typing.Line; !sit.Fullscreen && sure {
		s.text, typing.Line = line, line
	}
	if !submitted && !sit.Fullscreen {
		s.judgement = risk.Judgement{Class: risk.Change, Parts: []risk.Part{
			{Text: s.text, End: len(s.text), Line: 1, Class: risk.Change, Reason: "types into a running program"},
		}}
		return
	}
	program := risk.Identify(sit.Command.Text, sit.Prompt, context)
	if sit.Shell == shell.Raw {
		program.Kind = risk.Raw
	}
	s.judgement = risk.Keys(program, typing, context)
	// A program that shows its prompt, or has drawn the keys, is reading. Otherwise the shell may be next.
	reading := shell.AsksInput(sit.Prompt)
	if sit.Fullscreen {
		reading = !submitted || !sit.Unanswered || typing.Line == ""
	}
	if submitted && sure && program.Kind == risk.Other && !sit.Fullscreen {
		s.judgement = merge(s.judgement, judgeLeftovers(line, context))
	}
	// Without hooks it is not known when the shell is back.
	if (!reading || sit.Shell == "") && sure {
		asShell := risk.Keys(risk.Foreground{}, risk.Typing{Line: line}, context)
		if earlier := sit.Command.Text + "\n" + strings.ReplaceAll(typing.Earlier, "\r", "\n"); changesDir.MatchString(earlier) {
			after := risk.Line(earlier+line, context)
			asShell = merge(asShell, shifted(after, -len(earlier), -strings.Count(earlier, "\n")))
		}
		if asShell.Class > max(s.judgement.Class, risk.Change) {
			s.judgement = merge(s.judgement, asShell)
		}
	}
	if !sure && (!sit.Fullscreen || !reading && recalls(typing.Line)) {
		s.judgement = merge(s.judgement, unknowable(s.text, "submits a line made with history, completion or cursor keys, which cannot be established"))
	}
}

// judgeLeftovers judges what the shell would get if the program read only the first keys of a line, as
// `read -n1` does. Only whole commands count, or any answer with a quote in it would ask.
func judgeLeftovers(line string, context risk.Context) (worst risk.Judgement) {
	for taken := 1; taken <= len("yes") && taken < len(line); taken++ {
		j := risk.Keys(risk.Foreground{}, risk.Typing{Line: line[taken:]}, context)
		if j.Class >= risk.Risky && j.Class > worst.Class {
			worst = shifted(j, taken, 0)
			worst.Incomplete = false
		}
	}
	return worst
}

var recalls = regexp.MustCompile(`\x1b[\[O][AB]|[\x0e-\x10\x12\x19]`).MatchString

// foresee returns the strokes that submit something, as far as the input alone tells. It supposes
// that each command ends at once, unless it starts a program that is known to read lines.
func foresee(sit pane.Situation, agent, input string) (strokes []stroke, lines []int) {
	var earlier string
	for at, line := 0, 0; at < len(input); {
		s := nextStroke(sit, agent, input[at:], earlier)
		first := line - strings.Count(s.line.Before, "\n")
		if at += len(s.keys); s.enters && !strings.HasSuffix(input[:at], "\r\n") {
			line++
		}
		// In a full-screen program, a line's keys are judged again with their Enter.
		repeated := at < len(input) && (s.judgement.Incomplete || sit.Fullscreen && !s.enters && strings.IndexByte("\r\n", input[at]) >= 0)
		if s.submits() && !s.unsure && !repeated {
			strokes, lines = append(strokes, s), append(lines, max(first, 0))
		}
		switch {
		case !sit.AtPrompt && strings.HasSuffix(s.keys, shell.Interrupt) && !sit.Fullscreen && !shell.AsksInput(sit.Prompt):
			sit.AtPrompt, sit.Line = true, shell.Line{}
		case !sit.AtPrompt:
			sit.Typed, sit.Prompt, sit.Unanswered = sit.Typed+s.keys, "", false
		case !s.enters && s.text != "":
			sit.Line = shell.Unknown()
		case !s.enters:
			sit.Line = s.line
		case s.judgement.Incomplete:
			sit.Line = s.line.Continue()
		default:
			sit.Line, earlier = shell.Line{}, earlier+s.text+"\n"
			if kind := risk.Identify(s.text, "", sit.Context()).Kind; kind != risk.Other && sit.Shell != shell.Raw {
				sit.AtPrompt, sit.Fullscreen, sit.Typed, sit.Prompt = false, kind == risk.Editor || kind == risk.Pager, "", ""
				sit.Command = pane.Command{Agent: agent, Text: s.text}
			}
		}
	}
	return strokes, lines
}
