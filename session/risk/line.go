package risk

// Line judges a whole command or script.
func Line(text string, _ Context) Judgement {
	return Judgement{Class: Risky, Parts: []Part{{Text: text, End: len(text), Line: 1, Class: Risky, Reason: "cannot be read", Rule: "unreadable"}}}
}

// Entered judges text typed at a prompt when Enter is pressed.
func Entered(text string, ctx Context) Judgement { return Line(text, ctx) }

// Identify says what reads the keys while command runs.
func Identify(command, _ string, _ Context) Foreground { return Foreground{Program: command} }

// Keys judges keys about to be submitted to a running program.
func Keys(_ Foreground, in Typing, ctx Context) Judgement { return Line(in.Line, ctx) }
