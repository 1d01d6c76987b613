package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"tandem/test/lab"
)

func TestKnownHostsAsOpenSSHReadsIt(t *testing.T) {
	l := newLab(t, auto)
	own, rsa, other, authority := l.Keygen("own"), l.Keygen("rsa", "-t", "rsa", "-b", "2048"), l.Keygen("other"), l.Keygen("authority", "-t", "ecdsa")
	l.OpenSSH("ssh-keygen", "-s", authority, "-h", "-I", "lab", "-n", "127.0.0.1", own+".pub")
	l.OpenSSH("ssh-keygen", "-k", "-f", own+".krl", own+".pub")
	certified := l.OtherServer("HostKey "+own, "HostKey "+rsa, "HostCertificate "+own+"-cert.pub")
	plain := l.OtherServer("HostKey " + own)
	lines := strings.NewReplacer("OWN", l.Read(own+".pub"), "RSA", l.Read(rsa+".pub"), "OTHER", l.Read(other+".pub"), "CA", l.Read(authority+".pub"))
	agent := l.Agent("claude")
	for _, c := range []struct {
		name                        string
		server                      *lab.Server
		known, setting, code, words string
	}{
		{name: "hashed", server: plain, known: "NAME OWN"},
		{name: "one-type", server: certified, known: "NAME RSA"},
		{name: "portless", server: plain, known: "127.0.0.1 OWN"},
		{name: "after-junk", server: plain, known: "junk\nNAME OTHERexample,NAME OWN"},
		{name: "authority", server: certified, known: "@cert-authority NAME CA"},
		{name: "authority-wild", server: certified, known: "@cert-authority 127.* CA"},
		{name: "other-authority", server: certified, known: "@cert-authority NAME OTHERNAME OWN"},
		{name: "only-junk", server: plain, known: "junk\n", code: "host_key_unknown"},
		{name: "uncertified", server: plain, known: "@cert-authority NAME CA", code: "host_key_unknown", words: "SHA256:"},
		{name: "other-port", server: plain, known: "[127.0.0.1]:1 OWN", code: "host_key_unknown"},
		{name: "revoked", server: plain, known: "NAME OWN@revoked * OWN", code: "host_key_mismatch", words: "revoked in FILE line 2"},
		{name: "revoked-authority", server: certified, known: "@cert-authority NAME CA@revoked * CA", code: "host_key_mismatch", words: "revoked in FILE line 2"},
		{name: "revoked-list", server: plain, known: "NAME OWN", setting: "RevokedHostKeys " + own + ".pub", code: "host_key_mismatch", words: "revoked"},
		{name: "revoked-krl", server: plain, known: "NAME OWN", setting: "RevokedHostKeys " + own + ".krl", code: "host_key_mismatch", words: "REVOKED"},
		{name: "spared-by-krl", server: certified, known: "NAME RSA", setting: "RevokedHostKeys " + own + ".krl"},
		{name: "changed", server: plain, known: "NAME RSANAME OTHER", setting: "StrictHostKeyChecking no", code: "host_key_mismatch", words: "FILE line 2"},
		{name: "new", server: plain, setting: "StrictHostKeyChecking accept-new\nHashKnownHosts yes"},
	} {
		t.Run(c.name, func(t *testing.T) {
			l, file := l.For(t), filepath.Join(l.Dir, c.name+".known")
			l.Write(file, lines.Replace(strings.ReplaceAll(c.known, "NAME", fmt.Sprint("[127.0.0.1]:", c.server.Port))))
			if c.name == "hashed" {
				l.OpenSSH("ssh-keygen", "-H", "-f", file)
			}
			l.AddHost(c.server.EntryWith(c.name, c.setting, "IdentityFile "+l.Server.Key, "UserKnownHostsFile "+file, "StrictHostKeyChecking yes"))
			if c.code != "" {
				wantFailure(t, oneShot(agent.For(t), c.name, "true"), c.code, strings.ReplaceAll(c.words, "FILE", file))
				return
			}
			wantLogin(t, agent.For(t), c.name)
			l.OpenSSH("ssh", "-F", l.SSHConfig, "-o", "StrictHostKeyChecking=yes", c.name, "true")
		})
	}
	wantNoText(t, l.Read(filepath.Join(l.Dir, "new.known")), "127.0.0.1")
}

func TestOneNewKeyIsAskedAboutOnce(t *testing.T) {
	l := newLab(t, auto)
	l.Write(l.Server.KnownHosts, "")
	agent, term := l.Agent("claude"), l.Attach()
	calls := []lab.Pending{agent.StartExec(lab.Tmux, "echo in"), agent.StartExec(lab.Plain, "echo in")}
	term.Open("HOST KEY", "Unknown host key")
	term.Press("y")
	for _, call := range calls {
		wantDone(t, call.Result(), 0, "in\n")
	}
	wantEqual(t, "known_hosts", l.Read(l.Server.KnownHosts), l.Server.KnownHostsLine(l.Server.HostKey))
}
