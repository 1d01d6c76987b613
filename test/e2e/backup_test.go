package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tandem/test/lab"
)

type backedUp struct {
	Archive string
	Local   string `json:"local_path"`
	Size    int
	Files   int `json:"file_count"`
	Errors  []string
}

func unpacked(t *testing.T, archive string) string {
	t.Helper()
	dir := t.TempDir()
	mustRun(t, exec.Command("tar", "-xpzf", archive, "-C", dir))
	return dir
}

func TestBackup(t *testing.T) {
	l := newLab(t, autoEverywhere)
	hostWithPrograms(t, l, "busybox", map[string]string{"cat": "busybox", "tar": "busybox", "gzip": "busybox"})
	hostWithPrograms(t, l, "no-tar", map[string]string{"cat": "cat", "mkdir": "mkdir", "rm": "rm", "rmdir": "rmdir"})
	sources := []string{"site"}
	for _, name := range lab.AwkwardNames {
		l.Write("site/"+name, noise(3000))
		l.Write("odd/"+name, name)
		sources = append(sources, "odd/"+name)
	}
	must(t, os.Symlink("absent", l.Path("site/link")), os.Mkdir(l.Path("site/empty"), 0o750), os.Chmod(l.Path("site/-rf"), 0o604))
	want := treeOf(t, l.Path("site"), true) + treeOf(t, l.Path("odd"), true)
	agent := l.Agent("claude")
	backup := func(host string, more lab.Args) lab.Result {
		args := lab.Args{"session_id": host, "paths": sources, "local_dest": "~/backups"}
		for name, value := range more {
			args[name] = value
		}
		return agent.Call("backup", args)
	}
	for _, host := range []string{"busybox", lab.Plain} {
		more := lab.Args{}
		if host == lab.Plain {
			for _, name := range []string{"a.log", "node modules/x", "empty/-$(b).log", "by-path"} {
				l.Write("site/"+name, "")
			}
			more["exclude"] = []string{"*.log", "node modules/", l.Path("site/by-path")}
		}
		got := lab.Decode[backedUp](t, backup(host, more))
		dir := unpacked(t, got.Local) + l.Remote
		must(t, os.Chmod(dir+"/odd", 0o700))
		wantEqual(t, host, treeOf(t, dir+"/site", true)+treeOf(t, dir+"/odd", true), want)
		wantEqual(t, "the result", fmt.Sprint(got.Size, got.Files, got.Errors, modeAndOwner(t, got.Local)[:3]), fmt.Sprint(len(l.Read(got.Local)), 2*len(lab.AwkwardNames)+1, []string{}, "600"))
	}

	kept := lab.Decode[backedUp](t, backup(lab.Plain, lab.Args{"remove_remote_archive": false, "local_dest": "~/kept.tar.gz", "paths": []string{"site", "absent"}}))
	defer func() { must(t, os.Remove(kept.Archive), os.Remove(filepath.Dir(kept.Archive))) }()
	wantEqual(t, "the host's copy", l.Read(kept.Archive), l.Read(filepath.Join(l.Home, "kept.tar.gz")))
	wantEqual(t, "its modes", modeAndOwner(t, kept.Archive)[:3]+modeAndOwner(t, filepath.Dir(kept.Archive))[:3], "600700")
	wantText(t, fmt.Sprint(kept.Errors), "no such file", "absent")

	before, _ := filepath.Glob("/tmp/tandem-backup-*")
	wantFailure(t, backup("no-tar", lab.Args{"remove_remote_archive": false, "local_dest": "~/kept.tar.gz"}), "FS_IO_ERROR", "tar", "not found")
	after, _ := filepath.Glob("/tmp/tandem-backup-*")
	wantList(t, "the host's archives", after, before...)
	wantEqual(t, "the earlier archive", l.Read(kept.Local), l.Read(kept.Archive))
	wantFailure(t, backup(lab.Plain, lab.Args{"paths": []string{"absent"}}), "FS_NOT_FOUND")
	wantList(t, "drafts", draftsIn(l.Home))

	home := lab.Decode[backedUp](t, backup("local", lab.Args{"paths": []string{"~"}}))
	wantNoText(t, treeOf(t, unpacked(t, home.Local), false), "config.toml", ".part")
	wantText(t, fmt.Sprint(home.Errors), ".tandem is closed")
}

func TestBackupExcludesOnlyBelowItsPaths(t *testing.T) {
	l := newLab(t, autoEverywhere)
	hostWithPrograms(t, l, "bsd", map[string]string{"cat": "cat", "tar": "bsdtar"})
	for _, name := range []string{"rel/1/a.txt", "rel/1/.b", "rel/1/log/c", "rel/1/src/log/d", "log/nginx/e"} {
		l.Write(name, "")
	}
	must(t, os.Symlink("rel/1", l.Path("site")))
	agent := l.Agent("claude")
	for _, host := range []string{lab.Plain, "bsd"} {
		for pattern, want := range map[string]string{
			"tmp": ".b a.txt c d e", "r*.txt": ".b a.txt c d e", ".*": "a.txt c d e", "*.txt": ".b c d e", "log": ".b a.txt e", "src/log/": ".b a.txt c e",
			"./log": ".b a.txt d e", "~/site/log": ".b a.txt d e", "site/log": ".b a.txt d e", "./site/log": ".b a.txt d e", l.Path("rel/*/src"): ".b a.txt c e",
			"/log": ".b a.txt c d e", "~/log": ".b a.txt c d",
		} {
			r := agent.Must("backup", lab.Args{"session_id": host, "paths": []string{"site", "log/nginx"}, "exclude": []string{pattern}, "local_dest": "~"})
			var names []string
			must(t, filepath.WalkDir(unpacked(t, lab.Decode[backedUp](t, r).Local), func(_ string, e fs.DirEntry, err error) error {
				if err == nil && !e.IsDir() {
					names = append(names, e.Name())
				}
				return err
			}))
			slices.Sort(names)
			wantEqual(t, host+" "+pattern, strings.Join(names, " "), want)
			if strings.HasSuffix(want, "e") {
				wantText(t, r.JSON, `"errors":[]`)
			} else {
				wantText(t, r.JSON, `"files_backup":["`+l.Path("rel/1")+`"]`, "nginx is not in the archive")
			}
		}
	}
}
