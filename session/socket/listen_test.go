package socket

import (
	"bytes"
	"context"
	"io"
	"net"
	"path/filepath"
	"testing"
)

// FuzzHello says anything to a hub whose one handler panics. It must hang up, and go on serving.
func FuzzHello(f *testing.F) {
	for _, seed := range []string{`{"version":1,"role":"agent"}`, `{"version":2}`, `{"version":1,"role":"x","env":7}`, "\xff", `{"version":1,"role":"operator"}` + "\ns\x00\x04abcdq"} {
		f.Add([]byte(seed + "\n"))
	}
	dir := f.TempDir()
	listener, err := Listen(dir)
	if err != nil {
		f.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	served := make(chan struct{})
	f.Cleanup(func() { stop(); <-served; listener.Close() })
	go func() {
		defer close(served)
		listener.Serve(ctx, map[Role]Handler{
			Agent: func(context.Context, *Conn, Hello) error { panic("a handler's fault") },
			Operator: func(_ context.Context, c *Conn, _ Hello) error {
				_, err := io.Copy(io.Discard, NewTerminal(c))
				return err
			},
			Status: func(_ context.Context, c *Conn, _ Hello) error { return c.Welcome() },
		})
	}()
	f.Fuzz(func(t *testing.T, said []byte) {
		c, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: filepath.Join(dir, socketName)})
		if err != nil {
			t.Fatal(err)
		}
		defer c.Close()
		_, _ = c.Write(said)
		_ = c.CloseWrite()
		if answer, _ := io.ReadAll(c); string(answer) == "{}\n" && !bytes.ContainsAny(said, "123456789") {
			t.Fatal("it was welcomed without a version")
		}
		next, err := Dial(dir, Hello{Role: Status})
		if err != nil {
			t.Fatal("the hub no longer answers:", err)
		}
		next.Close()
	})
}
