package tunnel

import (
	"errors"
	"fmt"
	"net"
	"syscall"
)

// ErrPort is wrapped by a failure to listen.
var ErrPort = errors.New("cannot be listened on")

// CheckPort returns why a port cannot be listened on just now.
func CheckPort(port int) error {
	listeners, err := listen(port)
	closeAll(listeners)
	return err
}

// listen takes a port on both loopback addresses, since localhost may mean either. A machine without
// IPv6 has only the one.
func listen(port int) ([]*net.TCPListener, error) {
	for attempt := 1; ; attempt++ {
		v4, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
		if err != nil {
			return nil, portError(port, err)
		}
		v6, err := net.ListenTCP("tcp6", &net.TCPAddr{IP: net.IPv6loopback, Port: portOf(v4)})
		if err == nil {
			return []*net.TCPListener{v4, v6}, nil
		} else if !errors.Is(err, syscall.EADDRINUSE) {
			return []*net.TCPListener{v4}, nil
		}
		v4.Close()
		if port != 0 || attempt == 10 {
			return nil, portError(port, err)
		}
	}
}

func portError(port int, err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	return fmt.Errorf("port %d %w: %w", port, ErrPort, err)
}

func portOf(listener *net.TCPListener) int { return listener.Addr().(*net.TCPAddr).Port }

func closeAll(listeners []*net.TCPListener) {
	for _, listener := range listeners {
		listener.Close()
	}
}
