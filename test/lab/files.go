package lab

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// AwkwardNames are names of files that a careless shell command, option or parser would get wrong.
var AwkwardNames = []string{
	"two words", `it's "quoted"`, "$(touch pwned) `touch pwned`", "-rf", "line\nbreak", "日本語", `back\nslash`, "star*[a]?{b,c}", "%41#?", "@at", " edge ",
}

// Decode returns a result as a test's own type. The call must have succeeded.
func Decode[T any](t testing.TB, r Result) (fields T) {
	t.Helper()
	if err := json.Unmarshal([]byte(r.JSON), &fields); err != nil || r.IsError {
		t.Fatalf("%v: %v", err, r)
	}
	return fields
}

// SudoFolder gives the SudoHost with that home a folder in its /etc that root can write, and returns
// where the test finds it.
func (l *Lab) SudoFolder(home, name string) string {
	l.t.Helper()
	folder, script := filepath.Join(home, "../etc", name), filepath.Join(home, "../login")
	l.check(os.Mkdir(folder, 0o755))
	l.Write(script, strings.Replace(l.Read(script), "\ncd ", "\nmount --bind "+folder+" /etc/"+name+"\ncd ", 1))
	return folder
}

// SFTPServer returns the path of OpenSSH's sftp-server, or nothing.
func SFTPServer() string {
	for _, pattern := range []string{"/usr/lib*/*ssh/sftp-server", "/usr/libexec/sftp-server"} {
		if found, _ := filepath.Glob(pattern); len(found) > 0 {
			return found[0]
		}
	}
	return ""
}
