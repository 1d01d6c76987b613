package conn

import (
	"crypto/ed25519"
	"errors"
	"io"
	"net"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/crypto/ssh"

	"tandem/session/host"
)

func TestSilenceEndsAConnectionWithinTheKeepaliveTime(t *testing.T) {
	for _, count := range []int{1, 3} {
		synctest.Test(t, func(t *testing.T) {
			var frozen atomic.Bool
			c := connected(t, &frozen)
			c.host = host.Host{AliveInterval: 10 * time.Second, AliveCount: count}
			go c.keepAlive()
			time.Sleep(time.Hour + time.Millisecond)
			frozen.Store(true)
			start := time.Now()
			_ = c.Wait()
			if took, limit := time.Since(start), time.Duration(count)*10*time.Second; took > limit || took < limit/2 {
				t.Errorf("it ended after %s, where the limit is %s", took, limit)
			}
		})
	}
}

// connected returns a client of a server in memory, which answers nothing once frozen.
func connected(t *testing.T, frozen *atomic.Bool) *client {
	_, key, _ := ed25519.GenerateKey(nil)
	signer, _ := ssh.NewSignerFromKey(key)
	config := &ssh.ServerConfig{NoClientAuth: true}
	config.AddHostKey(signer)
	// Both sides write first, so something must read between them.
	ours, near := net.Pipe()
	far, theirs := net.Pipe()
	splice(near, far)
	go func() {
		if _, _, requests, err := ssh.NewServerConn(theirs, config); err == nil {
			for request := range requests {
				if !frozen.Load() {
					_ = request.Reply(false, nil)
				}
			}
		}
	}()
	w := newWire(ours, nil)
	conn, channels, requests, err := ssh.NewClientConn(w, "", &ssh.ClientConfig{HostKeyCallback: ssh.FixedHostKey(signer.PublicKey())})
	if err != nil {
		t.Fatal(err)
	}
	return &client{Client: ssh.NewClient(conn, channels, requests), wire: w}
}

func TestClosingDiscardsWhatWasNotSent(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	ours, err := dialDirectly(t.Context(), host.Host{Network: "tcp", HostName: "127.0.0.1", Port: listener.Addr().(*net.TCPAddr).Port})
	if err != nil {
		t.Fatal(err)
	}
	theirs, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer theirs.Close()
	// Nobody reads, so most of this stays in our own kernel's buffer.
	_ = ours.SetWriteDeadline(time.Now().Add(200 * time.Millisecond))
	written, _ := ours.Write(make([]byte, 64<<20))
	ours.Close()
	if read, err := io.Copy(io.Discard, theirs); read >= int64(written) || !errors.Is(err, syscall.ECONNRESET) {
		t.Errorf("%d of %d bytes arrived, and then: %v", read, written, err)
	}
}
