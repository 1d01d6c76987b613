package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"tandem/test/lab"
)

func TestDoctorNamesTheStepThatFails(t *testing.T) {
	l := newLab(t, "")
	key := "IdentityFile " + l.Server.Key
	l.AddHost(l.Server.EntryWith("far", key, "ProxyJump plain") + l.Server.EntryWith("down", fmt.Sprint("Port ", l.FreePort())) +
		l.Server.EntryWith("beyond", "ProxyJump down") + l.Server.EntryWith("keyless") + l.Server.EntryWith("mute", "ProxyCommand true") +
		l.Server.EntryWith("stranger", key, "UserKnownHostsFile "+l.Dir+"/none") + secondFactor(l).Entry("coded"))
	wantRun(t, l.Run("doctor"), 0, "OpenSSH", "keyless")
	wantRun(t, l.Run("doctor", "far"), 0, "plain login", "from plain", "far host key", "SHA256:", l.Server.Key, "bash", "far tmux")
	for host, step := range map[string]string{
		"absent": "absent config", "down": "down dial", "beyond": "down dial", "mute": "mute handshake",
		"stranger": "stranger host key", "keyless": "keyless login", "coded": "coded login",
	} {
		ran := l.Run("doctor", host)
		wantRun(t, ran, 1, "FAILED  "+step)
		wantEqual(t, "failures", strings.Count(ran.Stdout, "FAILED"), 1)
	}
	wantEqual(t, "a key was trusted", l.Exists(l.Dir+"/none"), false)

	term := l.Terminal(120, 20, lab.Binary(t), "doctor", "coded")
	term.Await("Verification code:")
	term.Enter(rightCode)
	term.Await(regexp.QuoteMeta("with keyboard-interactive"))
	wantEqual(t, "exit status", term.AwaitExit(), "0")
}
