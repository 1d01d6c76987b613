package host

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tandem/test/lab"
)

// catalogOf writes files, in which DIR stands for their folder, and returns the catalog of "config".
func catalogOf(t *testing.T, files map[string]string) (*Catalog, string) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(strings.ReplaceAll(text, "DIR", dir)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return NewCatalog(func() string { return filepath.Join(dir, "config") }, os.Environ), dir
}

func TestAliases(t *testing.T) {
	catalog, dir := catalogOf(t, map[string]string{
		"config":  "\ufeffHost a b\r\n  HostName host\r\nhOsT=c # d\n\tHost \"e\" *.f !g -oh a\nInclude DIR/*.conf DIR/none\n#Host i\nHost $(j) k;l",
		"1.conf":  "Host m\nInclude DIR/config",
		".2.conf": "Host hidden",
	})
	want := []string{"a", "b", "c", "e", "m", Local}
	if got, err := catalog.Aliases(); err != nil || !slices.Equal(got, want) {
		t.Fatalf("got %q, %v", got, err)
	}
	if err := os.WriteFile(filepath.Join(dir, "1.conf"), []byte("Host later"), 0o600); err != nil {
		t.Fatal(err)
	}
	if !catalog.Has("later") || catalog.Has("m") {
		t.Error("an edit did not show")
	}
}

func TestMissingConfigLeavesLocal(t *testing.T) {
	catalog, dir := catalogOf(t, nil)
	if got, err := catalog.Aliases(); err == nil || !strings.Contains(err.Error(), dir) || !slices.Equal(got, []string{Local}) {
		t.Fatalf("got %q, %v", got, err)
	}
}

func TestWordsSurviveAnySpacing(t *testing.T) {
	lab.Property(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.StringMatching(`[a-z][a-z#=.]{0,5}`), 1, 5).Draw(t, "words")
		line := rapid.StringMatching(`[ \t]*(?i:Hos)[tT]([ \t]+|[ \t]*=[ \t]*)`).Draw(t, "keyword")
		for _, word := range words {
			quote := rapid.SampledFrom([]string{"", `"`, "'"}).Draw(t, "quote")
			line += quote + word + quote + rapid.StringMatching(`[ \t]+`).Draw(t, "space")
		}
		line += rapid.SampledFrom([]string{"", "\r\n", "# x\n"}).Draw(t, "end")
		if keyword, args := splitLine(line); !strings.EqualFold(keyword, "host") || !slices.Equal(args, words) {
			t.Fatalf("%q gave %q %q", line, keyword, args)
		}
	})
}

func TestResolve(t *testing.T) {
	lab.Need(t, "ssh")
	catalog, dir := catalogOf(t, map[string]string{
		"config": "Host a\nHostName 127.0.0.1\nPort 2200\nIdentityFile DIR/%r@%h\nUserKnownHostsFile \"DIR/known hosts\" DIR/more\nMatch originalhost a\nUser deploy\n",
	})
	h, err := catalog.Resolve(t.Context(), "a")
	if err != nil || h.Address() != "127.0.0.1:2200" || h.User != "deploy" ||
		!slices.Equal(h.IdentityFiles, []string{dir + "/deploy@127.0.0.1"}) || !slices.Equal(h.KnownHosts, []string{dir + "/known hosts", dir + "/more"}) {
		t.Fatalf("got %+v, %v", h, err)
	}
	catalog, _ = catalogOf(t, map[string]string{"config": "Host a\nPrt 22\n"})
	if _, err := catalog.Resolve(t.Context(), "a"); err == nil || !strings.Contains(err.Error(), "line 2") {
		t.Fatalf("want ssh's own message, got %v", err)
	}
}

func FuzzScanner(f *testing.F) {
	f.Add("\ufeffHost a \"b c\" !d *.e -f\r\nhOsT=g # h\nMatch all\n")
	f.Fuzz(func(t *testing.T, text string) {
		// An Include would have it read this machine's files.
		if strings.Contains(strings.ToLower(strings.ReplaceAll(text, `"`, "")), "include") {
			t.Skip()
		}
		catalog, _ := catalogOf(t, map[string]string{"config": text})
		aliases, _ := catalog.Aliases()
		for _, alias := range aliases {
			if alias == "" || alias[0] == '-' || strings.ContainsAny(alias, "*?;$`'\"\\ \t\r\n\x00") {
				t.Fatalf("%q is listed", alias)
			}
		}
	})
}
