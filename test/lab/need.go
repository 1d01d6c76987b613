// Package lab owns the real parts that tests run against: the built binary, an sshd on loopback,
// a terminal driven through tmux, and an MCP client. Each lives in a temporary folder, and touches
// none of the developer's own ssh files, tmux server or hub.
package lab

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Need returns a program's path. Without the program the test is skipped, or under `make test` fails.
func Need(t testing.TB, program string) string {
	t.Helper()
	for _, name := range []string{program, "/usr/sbin/" + program} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	missing(t, program)
	return ""
}

// NeedFile is Need for something that `make test` puts in the checkout.
func NeedFile(t testing.TB, path string) {
	t.Helper()
	if _, err := os.Stat(path); err != nil {
		missing(t, path)
	}
}

func missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("TANDEM_TEST_STRICT") != "" {
		t.Fatalf("%s is not installed", what)
	}
	t.Skipf("%s is not installed; `make test` installs it", what)
}

// NeedConda returns the path of a program that `make test` gets from a conda-forge package. Where
// there is no micromamba, the test is skipped.
func NeedConda(t testing.TB, pkg, program string) string {
	t.Helper()
	cache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(os.Getenv("HOME"), ".cache"))
	path, err := exec.LookPath(filepath.Join(cache, "tandem-test", pkg, "bin", program))
	if err != nil {
		if _, err := exec.LookPath("micromamba"); err != nil {
			t.Skipf("there is no micromamba to install %s with", pkg)
		}
		missing(t, pkg)
	}
	return path
}
