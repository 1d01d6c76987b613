package host

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

const (
	// resolveTime bounds ssh -G, which runs the config's `Match exec` commands.
	resolveTime = 10 * time.Second
	// The times that hold where the config is silent. OpenSSH itself would wait for ever.
	defaultConnectTime = 15 * time.Second
	defaultAliveTime   = 15 * time.Second
)

// Host is how to reach one host, with every token and ~ expanded.
type Host struct {
	Alias, HostName, User string
	Port                  int
	// ProxyJump is a comma list of hops.
	ProxyJump, ProxyCommand string

	IdentityFiles  []string
	IdentitiesOnly bool
	// Agent is the agent's socket, or empty for none.
	Agent string
	// Methods are the ways to log in that may be tried, in order.
	Methods []string

	// KeyName is the host and port under which known_hosts has the host's key.
	KeyName string
	// KnownHosts are the user's files, the first of which takes new keys.
	KnownHosts, GlobalKnownHosts []string
	HashKnownHosts               bool
	// StrictHostKeyChecking is true, ask, accept-new or false.
	StrictHostKeyChecking string

	ConnectTimeout, AliveInterval time.Duration
	AliveCount                    int
	// Env is NAME=value pairs to set on the host.
	Env []string
}

// Address is the host and port to dial.
func (h Host) Address() string { return net.JoinHostPort(h.HostName, strconv.Itoa(h.Port)) }

// Resolve asks ssh how it would reach a destination: an alias, or an ssh:// address.
func (c *Catalog) Resolve(ctx context.Context, destination string) (Host, error) {
	if destination == Local {
		return Host{Alias: Local, HostName: "localhost", User: c.user}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, resolveTime)
	defer cancel()
	args := []string{"-G", "-T"}
	if file := c.sshConfig(); file != "" {
		args = append(args, "-F", file)
	}
	cmd := exec.CommandContext(ctx, "ssh", append(args, "--", destination)...)
	var stderr bytes.Buffer
	cmd.Env, cmd.Stderr, cmd.WaitDelay = c.env(), &stderr, time.Second
	out, err := cmd.Output()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return Host{}, errors.New("ssh is not installed, and Tandem needs it to read the ssh config; install the OpenSSH client (openssh-client on Debian and Ubuntu)")
	case ctx.Err() != nil:
		return Host{}, fmt.Errorf("ssh -G did not finish within %s; look for a slow `Match exec` in the ssh config", resolveTime)
	case err != nil:
		return Host{}, fmt.Errorf("ssh rejects its config: %s", cmp.Or(strings.Join(strings.Fields(stderr.String()), " "), err.Error()))
	}
	return c.hostOf(destination, parseSettings(string(out))), nil
}

// settings is what ssh -G prints. A key may have several lines.
type settings map[string][]string

func parseSettings(text string) settings {
	s := settings{}
	for line := range strings.Lines(text) {
		if key, value, _ := strings.Cut(strings.TrimSpace(line), " "); value != "none" || key == "identityagent" {
			s[key] = append(s[key], value)
		}
	}
	return s
}

func (s settings) text(key string) string { return cmp.Or(s[key]...) }

func (s settings) on(key string) bool { return s.text(key) != "no" && s.text(key) != "false" }

func (s settings) number(key string) int {
	n, _ := strconv.Atoi(s.text(key))
	return n
}

func (s settings) seconds(key string) time.Duration {
	return time.Duration(s.number(key)) * time.Second
}

func (c *Catalog) hostOf(alias string, s settings) Host {
	h := Host{
		Alias: alias, HostName: s.text("hostname"), User: s.text("user"), Port: s.number("port"), ProxyJump: s.text("proxyjump"),
		IdentitiesOnly: s.on("identitiesonly"), Methods: s.methods(), Env: s["setenv"],
		KnownHosts: splitPaths(s.text("userknownhostsfile")), GlobalKnownHosts: splitPaths(s.text("globalknownhostsfile")),
		HashKnownHosts: s.on("hashknownhosts"), StrictHostKeyChecking: s.text("stricthostkeychecking"),
		ConnectTimeout: cmp.Or(s.seconds("connecttimeout"), defaultConnectTime),
		AliveInterval:  cmp.Or(s.seconds("serveraliveinterval"), defaultAliveTime), AliveCount: max(s.number("serveralivecountmax"), 1),
	}
	h.KeyName = strings.ToLower(h.Address())
	if name := s.text("hostkeyalias"); name != "" {
		h.KeyName = net.JoinHostPort(name, "22")
	}
	tokens := strings.NewReplacer(
		"%%", "%", "%h", h.HostName, "%p", strconv.Itoa(h.Port), "%r", h.User, "%n", cmp.Or(s.text("host"), alias),
		"%d", c.home, "%u", c.user, "%i", strconv.Itoa(os.Getuid()), "%k", cmp.Or(s.text("hostkeyalias"), alias))
	env := c.env()
	path := func(text string) string {
		if rest, ok := strings.CutPrefix(text, "~/"); ok {
			text = "%d/" + rest
		}
		return os.Expand(tokens.Replace(text), func(name string) string { return Getenv(env, name) })
	}
	h.ProxyCommand = tokens.Replace(s.text("proxycommand"))
	for _, file := range s["identityfile"] {
		h.IdentityFiles = append(h.IdentityFiles, path(file))
	}
	for i, file := range h.KnownHosts {
		h.KnownHosts[i] = path(file)
	}
	switch agent := s.text("identityagent"); agent {
	case "none":
	case "", "SSH_AUTH_SOCK":
		h.Agent = Getenv(env, "SSH_AUTH_SOCK")
	default:
		h.Agent = path(agent)
	}
	return h
}

func (s settings) methods() []string {
	allowed := map[string]bool{
		"publickey":            s.on("pubkeyauthentication"),
		"keyboard-interactive": s.on("kbdinteractiveauthentication") && !s.on("batchmode"),
		"password":             s.on("passwordauthentication") && !s.on("batchmode"),
	}
	var methods []string
	for method := range strings.SplitSeq(cmp.Or(s.text("preferredauthentications"), "publickey,keyboard-interactive,password"), ",") {
		if allowed[method] {
			methods = append(methods, method)
		}
	}
	return methods
}

// splitPaths splits a list that ssh prints without quotes. A word that starts no path is taken to
// follow a space within one.
func splitPaths(list string) []string {
	var paths []string
	for word := range strings.FieldsSeq(list) {
		if len(paths) == 0 || word[0] == '/' || word[0] == '~' {
			paths = append(paths, word)
		} else {
			paths[len(paths)-1] += " " + word
		}
	}
	return paths
}

// Getenv returns a variable's value in an environment.
func Getenv(env []string, name string) (value string) {
	for _, entry := range env {
		if rest, ok := strings.CutPrefix(entry, name+"="); ok {
			value = rest
		}
	}
	return value
}
