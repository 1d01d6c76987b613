package lab

import (
	"fmt"
	"net"
	"time"

	"golang.org/x/crypto/ssh"
)

// NarrowLink adds a host whose link carries so many bytes a second each way. What is sent faster waits
// in the sockets' buffers, as it would in a router's.
func (l *Lab) NarrowLink(alias string, rate float64) {
	l.t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	l.check(err)
	l.t.Cleanup(func() { listener.Close() })
	port := listener.Addr().(*net.TCPAddr).Port
	l.AddHost(l.Server.EntryWith(alias, fmt.Sprint("Port ", port), "IdentityFile "+l.Server.Key))
	l.Write(l.Server.KnownHosts, l.Read(l.Server.KnownHosts)+fmt.Sprintf("[127.0.0.1]:%d %s", port, ssh.MarshalAuthorizedKey(l.Server.HostKey)))
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", l.Server.Port))
			if err != nil {
				near.Close()
				continue
			}
			go trickle(near, far, rate)
			go trickle(far, near, rate)
		}
	}()
}

func trickle(from, to net.Conn, rate float64) {
	defer to.Close()
	for buf := make([]byte, 8<<10); ; {
		n, err := from.Read(buf)
		time.Sleep(time.Duration(float64(n) / rate * float64(time.Second)))
		if _, failed := to.Write(buf[:n]); err != nil || failed != nil {
			return
		}
	}
}
