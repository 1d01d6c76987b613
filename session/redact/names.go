package redact

import "strings"

// name is what a word says about the value that follows it.
type name int

const (
	plain name = iota
	// vague names, such as license_key, mean a secret if the value looks like one.
	vague
	secret
	// password is a secret that is often a plain word.
	password
	authorization
	cookie
)

// endings are what names end in, in any case.
var endings = []struct {
	text string
	name name
	// apart means that it must be a word of its own within the name, and not all of it.
	apart bool
}{
	{"password", password, false}, {"passwd", password, false}, {"passphrase", password, false},
	{"requirepass", password, false}, {"masterauth", password, false}, {"sshpass", password, false},
	{"pass", password, true}, {"pwd", password, true},
	{"secret", secret, false}, {"token", secret, false}, {"apikey", secret, false}, {"psk", secret, false},
	{"secret_key_base", secret, false}, {"key-data", secret, true}, {"secret_id", secret, false},
	{"key", vague, true}, {"auth", vague, false}, {"bearer", vague, false}, {"salt", vague, true},
	{"authorization", authorization, false}, {"cookie", cookie, false},
}

// lastPairs holds the last two letters of each ending, which rules out most words at once.
var lastPairs = func() (pairs [32][32]bool) {
	for _, e := range endings {
		pairs[e.text[len(e.text)-2]&31][e.text[len(e.text)-1]&31] = true
	}
	return pairs
}()

var (
	// What stands before "key" in the name of a secret, and in that of none.
	secretKeys = wordSet("api access secret private priv signing encryption master license licence auth account preshared shared app client")
	openKeys   = wordSet("public pub publishable primary foreign sort partition")
	// Names that only look like those of secrets.
	openNames = wordSet("nopasswd proxy_pass fastcgi_pass uwsgi_pass scgi_pass grpc_pass memcached_pass ssh_askpass")
)

// stages may end the name of a secret of which there are several.
var stages = wordSet("PROD PRODUCTION STAGING DEV TEST LIVE OLD NEW")

// unnumbered returns a variable's name without the number or the stage that it ends in.
func unnumbered(word string) string {
	stem := word[:numeralChars.skipBack(word, len(word))]
	if at := upperChars.skipBack(stem, len(stem)); at > 0 && stem[at-1] == '_' && stages[stem[at:]] {
		stem = stem[:at]
	}
	if stem = strings.TrimSuffix(stem, "_"); stem != "" && upperChars[stem[len(stem)-1]] {
		return stem
	}
	return word
}

func nameOf(word string) name {
	word = unnumbered(word)
	if len(word) < 3 || !lastPairs[word[len(word)-2]&31][word[len(word)-1]&31] {
		return plain
	}
	for _, e := range endings {
		if !hasSuffixFold(word, e.text) {
			continue
		}
		before := lastPart(word, len(word)-len(e.text))
		switch {
		case e.apart && before == "":
			continue
		case openNames[strings.ToLower(word)], e.text == "key" && openKeys[before]:
			return plain
		case e.text == "key" && (secretKeys[before] || shouted(word)):
			return secret
		}
		return e.name
	}
	return plain
}

// lastPart returns, in lower case, the part of a snake, kebab or camel case name that comes before
// the part which starts at an offset. It is empty if no part starts there.
func lastPart(word string, at int) string {
	isUpper := func(i int) bool { return 'A' <= word[i] && word[i] <= 'Z' }
	end := at
	switch {
	case at == 0:
		return ""
	case !alnumChars[word[at-1]]:
		end--
	case !isUpper(at) || isUpper(at-1) && isUpper(at+1):
		return ""
	}
	start := end
	for start > 0 && alnumChars[word[start-1]] {
		if start--; isUpper(start) && start > 0 && !isUpper(start-1) {
			break
		}
	}
	return strings.ToLower(word[start:end])
}

// shouted reports whether a name is written like an environment variable.
func shouted(word string) bool { return !strings.ContainsAny(word, lowerLetters) }

// settings are values that say something about a secret, and are none.
var settings = wordSet(`true false yes no on off none null nil undefined unset empty required optional enabled disabled
	str string bytes int bool boolean files compat redacted [redacted] [filtered] (sensitive`)

// inert reports whether a value is empty, hidden already, or points to where the secret is kept.
func inert(value string) bool {
	if variable, ok := strings.CutPrefix(value, "$"); ok {
		end := identChars.skip(variable, 0)
		named := end > 0 && (end == 1 || !hasNumeral(variable[:1]))
		return hasAnyPrefix(variable, "{", "(") || variable == "" ||
			named && (end == len(variable) || shouted(variable[:end]) || hasAnyPrefix(variable[end:], "/", "."))
	}
	return strings.Trim(value, `*.•…|>-~{}[](),;\ `) == "" || len(value) < 12 && settings[strings.ToLower(value)] ||
		value[0] == '<' && value[len(value)-1] == '>' || value == "%s" || len(value) <= 10 && strings.HasPrefix(value, "0x") ||
		hasAnyPrefix(value, "`", "{{", "%(", "%{", "#{", "!vault", "~/", "./", "../",
			"/etc/", "/home/", "/root/", "/var/", "/run/", "/usr/", "/opt/", "/srv/", "/tmp/", "/mnt/", "/dev/", "/Users/")
}

// generated reports whether a value is unlike a word, a number or a piece of code.
func generated(value string) bool {
	var upper, lower, digit int
	for _, c := range []byte(value) {
		switch {
		case c == ' ' || c == '(' || c == '[':
			return false
		case 'A' <= c && c <= 'Z':
			upper++
		case 'a' <= c && c <= 'z':
			lower++
		case '0' <= c && c <= '9':
			digit++
		}
	}
	return len(value) >= 6 && digit > 0 && upper+lower > 0 || len(value) >= 12 && min(upper, lower) >= len(value)/4
}

// code reports whether an unquoted value reads as an expression: a call, an index, or a variable
// that is itself named like a secret.
func code(value string) bool {
	end := wordChars.skip(value, 0)
	if end < len(value) {
		return end > 0 && strings.IndexByte("([", value[end]) >= 0 && (!generated(value[end+1:]) || strings.ContainsAny(value, ")]"))
	}
	return !hasNumeral(value) && (nameOf(value) != plain && !strings.Contains(value, "-") && strings.ContainsAny(value, "_.") ||
		hasAnyPrefix(value, "process.env.", "self.", "this.", "var.", "settings.", "config."))
}
