package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tandem/test/lab"
)

// hostWithPrograms adds a host whose PATH holds only some programs, by name.
func hostWithPrograms(t *testing.T, l *lab.Lab, alias string, programs map[string]string) {
	t.Helper()
	bin := filepath.Join(l.Dir, alias+"-bin")
	must(t, os.Mkdir(bin, 0o755))
	for name, program := range programs {
		must(t, os.Symlink(lab.Need(t, program), filepath.Join(bin, name)))
	}
	l.AddHost(l.OtherServer("ForceCommand PATH=" + bin + " exec /bin/sh " + l.Dir + "/sshd/login").Entry(alias))
}

func TestSearches(t *testing.T) {
	l := newLab(t, "")
	hostWithPrograms(t, l, "ripgrep", map[string]string{"cat": "cat", "rg": "rg"})
	hostWithPrograms(t, l, "gnu", map[string]string{"cat": "cat", "find": "find", "grep": "grep"})
	hostWithPrograms(t, l, "busybox", map[string]string{"cat": "busybox", "find": "busybox", "grep": "busybox", "sh": "busybox"})
	dir := l.Path("it's $(here)")
	for name, text := range map[string]string{
		"main.go": "one\nNeedle 1\r\nthree\nfour\nneedle 2\n", "src/a/b.go": "needle 3", ".hidden/c.txt": "needle: token = ghp_" + strings.Repeat("aB3", 12) + "\n",
		".git/d.go": "needle\n", "many": numbered("hay %d\n", 1, 300), "long": strings.Repeat("é", 5000) + "far" + strings.Repeat("é", 100_000) + "\n",
	} {
		l.Write(filepath.Join(dir, name), text)
	}
	for _, name := range lab.AwkwardNames {
		l.Write(filepath.Join(dir, "odd", name), "-e $(touch pwned) 日本\n")
	}
	agent := l.Agent("claude")
	for _, host := range []string{"ripgrep", "gnu", "busybox"} {
		root := "ssh://" + host + dir
		glob := func(pattern string) []string {
			files := lab.Decode[struct{ Files []string }](t, agent.Call("glob", lab.Args{"path": root, "pattern": pattern})).Files
			for i := range files {
				files[i] = strings.TrimPrefix(files[i], root+"/")
			}
			return files
		}
		wantList(t, host, glob("*.go"), "main.go", "src/a/b.go")
		wantList(t, host, glob("src/**/*.go"), "src/a/b.go")
		wantList(t, host, glob("src/*.go"))
		wantList(t, host, glob("**/*.{txt,md}"), ".hidden/c.txt")
		wantList(t, host, glob("line\n*"), "odd/line\nbreak")
		wantList(t, host, glob("-rf"), "odd/-rf")
		wantFailure(t, agent.Call("glob", lab.Args{"path": root, "pattern": "[a"}), "invalid_arguments", "pattern")

		grep := func(args lab.Args) string {
			args["path"] = root + fmt.Sprint(args["path"])
			return strings.ReplaceAll(agent.Must("grep", args).JSON, root, "")
		}
		wantEqual(t, host, grep(lab.Args{"path": "", "pattern": "ne+dle [0-9]", "glob": "*.go"}),
			`{"matches":[{"path":"/main.go","line":5,"text":"needle 2"},{"path":"/src/a/b.go","line":1,"text":"needle 3"}],"truncated":false}`)
		wantEqual(t, host, grep(lab.Args{"path": "/main.go", "pattern": "NEEDLE", "ignore_case": true, "context": 1}),
			`{"matches":[{"path":"/main.go","line":2,"text":"Needle 1","before":["one"],"after":["three"]},{"path":"/main.go","line":5,"text":"needle 2","before":["four"]}],"truncated":false}`)
		wantEqual(t, host, grep(lab.Args{"path": "", "pattern": "absent"}), `{"matches":[],"truncated":false}`)
		wantText(t, grep(lab.Args{"path": "", "pattern": "token"}), "/.hidden/c.txt", "REDACTED")
		wantText(t, grep(lab.Args{"path": "", "pattern": "hay"}), `"hay 200"}],"truncated":true`)
		wantText(t, grep(lab.Args{"path": "", "pattern": "éé"}), `"`+strings.Repeat("é", 250)+`…"`)
		wantText(t, grep(lab.Args{"path": "", "pattern": "f[a]r"}), `"…éé`, "ééfaréé")
		wantText(t, grep(lab.Args{"path": "", "pattern": "(e 1$|e 2$)", "glob": "!*.txt"}), `"Needle 1"`, `"needle 2"`)
		wantNoText(t, grep(lab.Args{"path": "", "pattern": "needle", "glob": "!*.go"}), ".go")
		wantEqual(t, host, grep(lab.Args{"path": "/main.go", "pattern": `1[$|]|1\$`}), `{"matches":[],"truncated":false}`)
		var names []string
		for _, m := range lab.Decode[struct{ Matches []struct{ Path string } }](t, agent.Call("grep", lab.Args{"path": root, "pattern": `-e \$\(touch pwned\) 日本`, "context": 1})).Matches {
			names = append(names, strings.TrimPrefix(m.Path, root+"/odd/"))
		}
		wantList(t, host, names, lab.AwkwardNames...)
		wantFailure(t, agent.Call("grep", lab.Args{"path": root, "pattern": "a("}), "invalid_arguments", "regular expression")
		wantFailure(t, agent.Call("grep", lab.Args{"path": root + "/absent", "pattern": "a"}), "FS_NOT_FOUND")
	}
	if l.Exists(filepath.Join(dir, "pwned")) || l.Exists("pwned") {
		t.Fatal("a name was run")
	}
}
