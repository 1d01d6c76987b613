package conn

import (
	"net"

	"golang.org/x/sys/unix"
)

// acknowledge confirms what has come now, and not up to 40 ms later. The kernel soon forgets the wish.
func acknowledge(c *net.TCPConn) {
	if raw, err := c.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_QUICKACK, 1) })
	}
}
