package host

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"tandem/test/lab"
)

func TestAddressesReadBack(t *testing.T) {
	lab.Property(t, func(t *rapid.T) {
		want := Address{
			User: rapid.StringMatching(`([a-z][a-z.@-]{0,6})?`).Draw(t, "user"), Port: rapid.IntRange(0, 65535).Draw(t, "port"),
			Host: rapid.StringMatching(`[a-z0-9][a-z0-9.-]{0,9}|::1|fe80::1%eth0`).Draw(t, "host"),
		}
		if got, err := ParseAddress(want.String()); err != nil || got != want {
			t.Fatalf("%s gave %+v, %v", want, got, err)
		}
	})
	for _, text := range []string{"", "-v", "-l@a", "a@-v", "a b", "a;b", "$(a)", "a:0", "a:65536", "a:", "@a", "a\nb", "a,b", `a"@b`, "%h", "::1%$a"} {
		if got, err := ParseAddress(text); err == nil {
			t.Errorf("%q gave %+v", text, got)
		}
	}
}

func TestStoreWinsOverTheConfig(t *testing.T) {
	lab.Need(t, "ssh")
	catalog, dir := catalogOf(t, map[string]string{"config": "Host a\nHostName old\nPort 1\nUser kept\nProxyCommand old\n"})
	entry := Entry{Alias: "a", Host: "::1", Port: 2, Key: "/my keys/100%", Jump: "b,c@d:3", Tags: []string{"x"}}
	if err := catalog.WithStore(dir).Store().Put(entry, ""); err != nil {
		t.Fatal(err)
	}
	h, err := catalog.Resolve(t.Context(), "a")
	if err != nil || h.Address() != "[::1]:2" || h.User != "kept" || h.IdentityFiles[0] != entry.Key || h.ProxyJump != entry.Jump || h.ProxyCommand != "" {
		t.Errorf("got %+v, %v", h, err)
	}
	if got := catalog.Stored()["a"]; !reflect.DeepEqual(got, entry) {
		t.Errorf("got %+v", got)
	}
}

func TestStoreLosesNoEditAndKeepsWhatItCannotRead(t *testing.T) {
	store := Store{t.TempDir()}
	var writers sync.WaitGroup
	for i := range 8 {
		writers.Go(func() { _ = store.Put(Entry{Alias: fmt.Sprint("a", i), Host: "b"}, "") })
	}
	writers.Wait()
	if entries, err := store.read(); len(entries) != 8 {
		t.Errorf("got %v, %v", entries, err)
	}
	for text, want := range map[string]string{
		"{\n\"version\": 1,}": "line 2",
		`{"version": 1, "hosts": [{"alias": "a", "host": "b", "port": "22"}]}`:                "hosts.port",
		`{"version": 1, "hosts": [{"alias": "a", "host": "b", "password": "c"}]}`:             "password",
		`{"version": 1, "hosts": [{"alias": "a", "host": "b", "jump": "-v"}]}`:                "jump",
		`{"version": 1, "hosts": [{"alias": "a", "host": "b"}, {"alias": "a", "host": "c"}]}`: "twice",
	} {
		if err := os.WriteFile(store.path(), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		err := store.Put(Entry{Alias: "z", Host: "b"}, "")
		if kept, _ := os.ReadFile(store.path()); err == nil || !strings.Contains(err.Error(), want) || string(kept) != text {
			t.Errorf("%s gave %v, and is now %s", text, err, kept)
		}
	}
}

func TestIncludesAreRelativeAndFollowed(t *testing.T) {
	catalog, dir := catalogOf(t, map[string]string{"config": "Host a\nInclude */hosts\nHost web-*\nMatch host db?,c\n"})
	catalog.home = dir
	for _, step := range [][2]string{{"team/other", ""}, {"team/hosts", "Host b\nInclude ~/.ssh/deep"}, {"deep", "Host c"}} {
		_, _ = catalog.Aliases()
		if err := os.MkdirAll(dir+"/.ssh/team", 0o700); err != nil || os.WriteFile(dir+"/.ssh/"+step[0], []byte(step[1]), 0o600) != nil {
			t.Fatal("write", step[0], err)
		}
	}
	if got, _ := catalog.Aliases(); !slices.Equal(got, []string{"a", "b", "c", Local}) {
		t.Errorf("got %q", got)
	}
	for name, want := range map[string]bool{"a": true, "web-9": true, "db1": true, "me@x": true, "x.example": true, "wbe": false, "-v.x": false} {
		if catalog.Opens(name) != want {
			t.Errorf("Opens(%q) is not %t", name, want)
		}
	}
}

func TestRejectedLineFailsOnlyItsHosts(t *testing.T) {
	lab.Need(t, "ssh")
	for config, usable := range map[string]bool{
		"Host b\n Port x\nHost a\n Port 7\n":  true,
		"Host a\n Port 7\nHost b\n Prot 1\n":  true,
		"Host a\n Port 7\nHost *\n Prot 1\n":  false,
		"Host a\n Port 7\nMatch nonsense\n":   false,
		"Host c\n Port 7\nHots a\n  Port 8\n": false,
	} {
		catalog, dir := catalogOf(t, map[string]string{"config": config})
		if h, err := catalog.Resolve(t.Context(), "a"); (err == nil && h.Port == 7) != usable || (err == nil) != usable {
			t.Errorf("%q gave port %d, %v", config, h.Port, err)
		}
		if _, problem := catalog.Aliases(); problem == nil || !strings.Contains(problem.Error(), dir+"/config") {
			t.Errorf("%q has the problem %v", config, problem)
		}
	}
}
