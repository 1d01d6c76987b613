package session

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/user"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"tandem/session/host"
	"tandem/session/policy"
	"tandem/session/remotefs"
	"tandem/session/risk"
	"tandem/session/risk/paths"
)

// maxPreview is the size of the largest file whose change a request shows.
const maxPreview = 256 << 10

// guard knows what is closed to every file tool on a site, and which places of the operator's hold
// things that get run.
type guard struct {
	site *site
	// hub is the hub's folder, by each of its names. A host may be this very machine.
	hub []string
	// homes are the operator's, resolved, and keys the ones that their ssh config names.
	homes, programs, keys func() []string
}

func newGuard(s *site) *guard {
	h := s.p.hub
	return &guard{
		site: s, hub: h.workspaces.closed, keys: sync.OnceValue(h.identityFiles),
		homes: sync.OnceValue(func() []string {
			homes := []string{host.Getenv(h.loginEnv(), "HOME")}
			if me, err := user.Current(); err == nil {
				homes = append(homes, me.HomeDir)
			}
			return withResolved(homes...)
		}),
		programs: sync.OnceValue(func() []string { return withResolved(filepath.SplitList(host.Getenv(h.loginEnv(), "PATH"))...) }),
	}
}

// withResolved returns absolute local paths both as they are and without symlinks.
func withResolved(names ...string) (all []string) {
	for _, name := range names {
		if !filepath.IsAbs(name) {
			continue
		}
		all = append(all, filepath.Clean(name))
		if resolved, err := filepath.EvalSymlinks(name); err == nil {
			all = append(all, resolved)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// identityFiles runs ssh for every host, so it is kept for files that look like a key.
func (h *Hub) identityFiles() []string {
	aliases, _ := h.aliases()
	found := make([][]string, len(aliases))
	var group errgroup.Group
	group.SetLimit(8)
	for i, alias := range aliases {
		group.Go(func() error {
			resolved, err := h.hosts.Resolve(h.ctx, alias)
			found[i] = resolved.IdentityFiles
			return err
		})
	}
	// A host that does not resolve uses no key.
	_ = group.Wait()
	return withResolved(slices.Concat(found...)...)
}

// closed fails for a resolved path in the hub's folder, or one of the operator's private keys. Case is
// ignored, as a Mac's disk does.
func (g *guard) closed(name string) error {
	in := func(folder string) bool { return remotefs.Within(strings.ToLower(name), strings.ToLower(folder)) }
	switch {
	case slices.ContainsFunc(g.hub, in):
		return remotefs.Errorf(remotefs.PermissionDenied, "%s is in Tandem's own folder, which is closed to agents", remotefs.Show(name))
	case g.site.alias != host.Local:
	case looksLikeKey(name) && (slices.ContainsFunc(g.sshFolders(), in) || slices.ContainsFunc(g.keys(), in)),
		slices.ContainsFunc(g.homes(), func(home string) bool { return in(home + "/.ssh") }) &&
			strings.HasPrefix(strings.ToLower(path.Base(name)), "id_") && !strings.HasSuffix(name, ".pub"):
		return remotefs.Errorf(remotefs.PermissionDenied, "%s is one of the operator's private keys, which are closed to agents", remotefs.Show(name))
	}
	return nil
}

func (g *guard) sshFolders() (folders []string) {
	for _, home := range g.homes() {
		folders = append(folders, withResolved(home+"/.ssh")...)
	}
	return folders
}

func looksLikeKey(name string) bool {
	if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() > 64<<10 {
		return false
	}
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 1024))
	return strings.Contains(string(head), "PRIVATE KEY") || strings.HasPrefix(string(head), "PuTTY-User-Key")
}

// getsRun reports whether a new file of the operator's is a setting, a hook or on their PATH.
func (g *guard) getsRun(name string) bool {
	return paths.IsStartup(name) || strings.Contains(name, "/.git/hooks/") || slices.Contains(g.programs(), path.Dir(name)) ||
		slices.ContainsFunc(g.homes(), func(home string) bool {
			return strings.HasPrefix(name, home+"/.") || remotefs.Within(name, home+"/Library")
		})
}

// spot is a path as an agent gave it, made absolute, and what it leads to.
type spot struct {
	given string
	remotefs.Entry
}

// locate resolves a path that is not closed.
func (s *site) locate(ctx context.Context, name string) (at spot, err error) {
	at.given = path.Clean(remotefs.Absolute(s.Home, name))
	if err := s.peek(ctx, func() (err error) { at.Entry, err = s.Resolve(name); return err }); err != nil {
		return at, err
	}
	return at, s.guard.closed(at.Path)
}

// locateTarget is locate for where a file goes: into a folder, if that is what is named.
func (s *site) locateTarget(ctx context.Context, name, source string) (spot, error) {
	at, err := s.locate(ctx, name)
	if err == nil && (at.IsDir() || strings.HasSuffix(name, "/")) {
		at, err = s.locate(ctx, remotefs.Absolute(s.Home, name)+"/"+path.Base(source))
	}
	if err == nil && at.Exists {
		err = s.WantFile(at.Entry)
	}
	return at, err
}

// recheck fails if a path no longer leads to what was judged.
func (s *site) recheck(at spot) error {
	now, err := s.Resolve(at.Path)
	if err == nil && !now.Same(at.Entry) {
		return s.Changed(at.Path)
	}
	return err
}

// refind returns what a judged path holds now, and fails if it has come to lead elsewhere.
func (s *site) refind(at spot) (remotefs.Entry, error) {
	now, err := s.Resolve(at.Path)
	if err == nil && now.Path != at.Path {
		return now, s.Changed(at.Path)
	}
	return now, err
}

// checkLocal refuses a path of the operator's that would depend on the hub's working directory.
func checkLocal(parameter, name string) error {
	if !path.IsAbs(name) && name != "~" && !strings.HasPrefix(name, "~/") {
		return Errorf(CodeInvalidArguments, "%s must be absolute, not %.200q: Tandem does not share your working directory", parameter, name)
	}
	return nil
}

// label names a path and its machine.
func label(alias, name string) string { return alias + ":" + remotefs.Show(name) }

func (s *site) isSecret(name string) bool {
	return risk.File(name, paths.Show, s.Home).Class > risk.Read
}

// claim judges an access by the worse of a path's two names.
func (s *site) claim(verb string, at spot, access paths.Access) claim {
	part := risk.File(at.Path, access, s.Home)
	text := verb + " " + label(s.alias, at.Path)
	if at.given != "" && at.given != at.Path {
		if named := risk.File(at.given, access, s.Home); named.Class > part.Class {
			part = named
		}
		text += ", through " + remotefs.Show(at.given)
	}
	if s.sudo {
		text += ", as root"
	}
	if part.Class == risk.Change {
		switch {
		case s.sudo:
			part.Class, part.Reason = risk.Risky, "writes as root"
		case !s.operators:
		case at.Exists:
			part.Class, part.Reason = risk.Risky, "overwrites a file on your machine"
		case s.guard.getsRun(at.Path) || s.guard.getsRun(at.given):
			part.Class, part.Reason = risk.Risky, "adds a setting or a program on your machine"
		default:
			// A download is asked for in order to make a file, and this one replaces nothing.
			return claim{host: s.alias, place: s.place, text: text, judgement: risk.Judgement{Class: risk.Change}}
		}
	}
	c := claim{host: s.alias, place: s.place, text: text}
	if part.Class == risk.Read && (s.operators || !s.p.subject.acts) {
		c.looks = true
		return c
	}
	// allow_commands is matched against the tool's name: a path could be made to hold any of its words.
	part.Text, part.End = s.p.action.Tool, len(text)
	c.judgement = risk.Judgement{Class: part.Class, Parts: []risk.Part{part}}
	return c
}

// writeClaim is the claim of putting a file of some size in a place.
func (s *site) writeClaim(at spot, size int64) claim {
	switch {
	case !at.Exists:
		return s.claim("create", at, paths.Overwrite)
	case size == 0 && at.Size > 0:
		return s.claim("empty", at, paths.Empty)
	}
	return s.claim("overwrite", at, paths.Overwrite)
}

// copyClaim is writeClaim with the diff of a copy, if both files are short texts.
func (s *site) copyClaim(at spot, from *site, source remotefs.Entry) claim {
	c := s.writeClaim(at, source.Size)
	c.diff = func(ctx context.Context) string {
		var before string
		after, err := from.ReadText(ctx, source, maxPreview)
		if err == nil && at.Exists {
			before, err = s.ReadText(ctx, at.Entry, maxPreview)
		}
		if err != nil {
			return fmt.Sprintf("%s gets %d bytes, which are not shown: too many, not text, or not readable yet.\n", label(s.alias, at.Path), source.Size)
		}
		return remotefs.Diff(s.alias+":"+at.Path, before, after, at.Exists)
	}
	return c
}

// namesClaim is the claim of seeing a folder's names, which only a deny rule stops.
func (s *site) namesClaim(verb string, at spot) claim {
	return claim{host: s.alias, text: verb + " " + label(s.alias, at.Path), looks: true}
}

// withheld reports whether a search must leave out a file's text, because reading it would not simply be allowed.
func (s *site) withheld(name string) bool {
	return s.isSecret(name) || s.denied(name)
}

func (s *site) denied(name string) bool {
	c := s.namesClaim("read", spot{Entry: remotefs.Entry{Path: name}})
	return s.guard.closed(name) != nil || s.p.ruling(c).Verdict == policy.Refuse
}
