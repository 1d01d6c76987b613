package inline

import (
	"strings"

	"tandem/session/risk/verdict"
)

var awk = &Language{comment: "#", regexps: true}

// Awk finds the commands that an awk program runs and the files that it writes.
func Awk(program string) verdict.Findings {
	var found verdict.Findings
	if !strings.ContainsAny(program, "|<>") && !strings.Contains(program, "system") {
		return found
	}
	tokens, _ := awk.scan(program)
	r := reader{tokens: tokens}
	printing, depth := -1, 0
	for i := range tokens {
		switch word := r.at(i); word {
		case "system":
			found.Commands = append(found.Commands, r.concatenation(i+2, 1))
		case "print", "printf":
			printing, depth = i, 0
		case ";", "}", "\n":
			printing = -1
		case "(":
			depth++
		case ")":
			depth--
		case "<":
			if r.at(i-1) == "getline" || r.at(i-2) == "getline" {
				found.Reads = append(found.Reads, r.concatenation(i+1, 1))
			}
		case ">":
			if printing >= 0 && depth == 0 && r.at(i+1) != ">" && r.at(i+1) != "=" {
				found.Writes = append(found.Writes, r.concatenation(i+1, 1))
			}
		case "|":
			r.awkPipe(i, &found)
		}
	}
	return found
}

func (r *reader) awkPipe(i int, found *verdict.Findings) {
	next := i + 1
	if r.at(next) == "&" {
		next++
	}
	switch {
	case r.at(i-1) == "|" || r.at(next) == "|":
	case r.at(next) == "getline":
		found.Commands = append(found.Commands, r.valueOf(i-1))
	default:
		// What is printed is the command's input, and a shell would run it.
		found.Commands = append(found.Commands, "echo "+verdict.Hole+" | "+r.concatenation(next, 1))
	}
}

// valueOf returns the expression that ends at token i, or what was last assigned to the variable there.
func (r *reader) valueOf(i int) string {
	if variable := r.at(i); variable != "" && r.at(i-1) != "$" {
		for j := i - 1; j >= 0; j-- {
			if r.at(j) == variable && r.at(j+1) == "=" {
				return r.concatenation(j+2, 1)
			}
		}
	}
	return r.concatenation(i, -1)
}

// concatenation joins the strings from token i on, in either direction, with holes for all else.
func (r *reader) concatenation(i, step int) string {
	value := ""
	for n := 0; i >= 0 && i < len(r.tokens) && n < 100; i, n = i+step, n+1 {
		piece := verdict.Hole
		switch t := r.tokens[i]; {
		case t.kind == text:
			piece = interpolation.ReplaceAllString(t.text, verdict.Hole)
		case t.isOneOf(";{}|,\n"), t.text == ")" && step > 0, t.text == "(" && step < 0:
			return orHole(value)
		case t.kind == symbol, t.text == "sprintf":
			continue
		}
		if step > 0 {
			value += piece
		} else {
			value = piece + value
		}
	}
	return orHole(value)
}

func orHole(value string) string {
	if value == "" {
		return verdict.Hole
	}
	return value
}
