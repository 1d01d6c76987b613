package inline

import (
	"regexp"
	"strings"

	"tandem/session/risk/verdict"
)

var (
	// exHead takes a command's modifiers and range, its name and its bang.
	exHead = regexp.MustCompile(`^(?:[\s:\d.,;$%+*-]|'.|/[^/]*/|\?[^?]*\?|(?:sil\w*|verb\w*|vert\w*|tab|noa\w*|keep\w*|(?:buf|arg|win|tab|c)do)\b!?)*([a-zA-Z]*3?)(!?)`)
	// exCall matches the functions that run a command or change a file.
	exCall = regexp.MustCompile(`\b(system|systemlist|job_start|jobstart|term_start|termopen|delete|writefile|rename|feedkeys|execute|libcall)\(`)
	// exOption matches setting an option whose value is run.
	exOption = regexp.MustCompile(`\b(sh|shell|shcf|shellcmdflag|mp|makeprg|gp|grepprg|kp|keywordprg|ep|equalprg|fp|formatprg)[+^]?=`)

	exCommands = map[string]string{
		"w": "write", "wq": "write", "wqa": "write", "wa": "write", "x": "write", "xa": "write", "up": "write", "sav": "write", "wn": "write",
		"e": "edit", "sp": "edit", "vs": "edit", "new": "edit", "vnew": "edit", "tabe": "edit", "tabnew": "edit", "n": "edit", "f": "edit", "args": "edit",
		"r": "read", "g": "global", "v": "global", "sh": "shell", "ter": "shell", "st": "shell", "sus": "shell", "se": "set", "setl": "set",
		"exe": "opaque", "norm": "keys", "map": "keys", "nmap": "keys", "nn": "keys", "no": "keys", "cmap": "keys", "cno": "keys", "ca": "keys",
		"au": "keys", "com": "keys", "py": "python", "py3": "python", "pyx": "python", "pe": "opaque", "rub": "opaque", "lua": "opaque",
		"mak": "make", "gr": "make",
	}
	exNames = strings.Fields(`write wqall wall xit xall update saveas wnext edit split vsplit tabedit next file read global vglobal shell terminal stop
		suspend set setlocal execute normal nnoremap noremap cnoremap cabbrev autocmd command python python3 perl ruby make grep`)
)

// exMeaning finds the sort of a command, which may be abbreviated.
func exMeaning(name string) string {
	if meaning := exCommands[name]; meaning != "" {
		return meaning
	}
	for _, full := range exNames {
		for n := min(len(name), len(full)); n > 0 && strings.HasPrefix(full, name); n-- {
			if meaning := exCommands[full[:n]]; meaning != "" {
				return meaning
			}
		}
	}
	return ""
}

// Ex finds what a command line of vi or ed does while the given files are open.
func Ex(line string, files []string) verdict.Findings {
	found := verdict.Findings{Verdict: verdict.Changes}
	if exCall.MatchString(line) {
		found.Note(verdict.Dynamic)
	}
	for n := 0; line != ""; n++ {
		if n == 64 {
			found.Note(verdict.TooLarge)
			break
		}
		line = exCommand(strings.TrimSpace(line), files, &found)
	}
	return found
}

// exCommand judges the first command of line and returns the others.
func exCommand(line string, files []string, found *verdict.Findings) string {
	head := exHead.FindStringSubmatch(line)
	name, banged, rest := head[1], head[2] != "", strings.TrimSpace(line[len(head[0]):])
	meaning := exMeaning(name)
	command, piped := strings.CutPrefix(rest, "!")
	if banged && (name == "" || meaning == "read") || piped && (meaning == "write" || meaning == "read") {
		exShell(command, piped && name == "", meaning == "write" || name == "" && strings.ContainsAny(head[0], "%.,'$0123456789"), files, found)
		return ""
	}
	argument, others, _ := strings.Cut(rest, "|")
	switch meaning {
	case "write", "edit", "read":
		exFile(meaning, argument, files, found)
	case "global":
		if pieces := strings.SplitN(rest, rest[:min(1, len(rest))], 3); len(pieces) == 3 {
			return pieces[2]
		}
	case "shell":
		found.Note(verdict.Escape)
		found.Commands = append(found.Commands, rest)
	case "python":
		found.Add(Python.Judge(rest))
	case "make":
		found.Commands = append(found.Commands, name+" "+argument)
	default:
		if meaning == "opaque" || meaning == "keys" && strings.ContainsAny(rest, "!:") || meaning == "set" && exOption.MatchString(rest) || strings.HasPrefix(rest, "@") && name == "" {
			found.Note(verdict.Dynamic)
		}
	}
	return others
}

func exShell(command string, repeats, fed bool, files []string, found *verdict.Findings) {
	if repeats {
		found.Note(verdict.History)
	}
	current := verdict.Hole
	if len(files) > 0 {
		current = files[0]
	}
	command = strings.ReplaceAll(command, "%", current)
	if fed {
		command = "echo " + verdict.Hole + " | " + command
	}
	found.Commands = append(found.Commands, command)
}

func exFile(meaning, argument string, files []string, found *verdict.Findings) {
	for i, piece := range strings.Split(argument, "`") {
		if i%2 == 1 {
			found.Commands = append(found.Commands, piece)
		}
	}
	var named []string
	for word := range strings.FieldsSeq(strings.TrimLeft(argument, "> ")) {
		if word[0] != '+' {
			named = append(named, word)
		} else if strings.Contains(word, "!") {
			found.Note(verdict.Dynamic)
		}
	}
	if meaning == "write" && len(named) == 0 {
		named = files
	}
	if meaning != "write" {
		found.Reads = append(found.Reads, named...)
	}
	if meaning != "read" {
		found.Writes = append(found.Writes, named...)
	}
}
