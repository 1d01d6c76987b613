package tunnel

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"tandem/session/internal/conn"
)

// The numbers of RFC 1928.
const (
	socksVersion = 5

	noLogin, noMethod = 0, 0xff

	connectCommand = 1

	ipv4Address, nameAddress, ipv6Address = 1, 3, 4

	succeeded, failed, notAllowed, unreachable, refused, badCommand, badAddress = 0, 1, 2, 4, 5, 7, 8
)

var errSocks = errors.New("a SOCKS client was turned away")

// ValidHost reports whether text can be a host's name or address. sshd ends the whole connection at
// one that holds a NUL.
func ValidHost(name string) bool {
	return name != "" && len(name) <= 255 && !strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' || r == '[' || r == ']' })
}

// readRequest greets a client, and returns the address that it wants. It reads nothing past the
// request, because data may follow at once. What it cannot serve it has answered.
func readRequest(client io.ReadWriter) (address string, err error) {
	// After a failure this reads no more, and gives zeros.
	next := func(n int) []byte {
		field := make([]byte, n)
		if err == nil {
			_, err = io.ReadFull(client, field)
		}
		return field
	}
	if version := next(1)[0]; err == nil && version != socksVersion {
		return "", fmt.Errorf("%w: it does not speak SOCKS5", errSocks)
	}
	methods := next(int(next(1)[0]))
	if err != nil {
		return "", err
	}
	if !slices.Contains(methods, noLogin) {
		_, _ = client.Write([]byte{socksVersion, noMethod})
		return "", fmt.Errorf("%w: it insists on a login, and the tunnel has none", errSocks)
	}
	_, err = client.Write([]byte{socksVersion, noLogin})

	head, name := next(4), ""
	switch head[3] {
	case ipv4Address:
		name = netip.AddrFrom4([4]byte(next(4))).String()
	case ipv6Address:
		name = netip.AddrFrom16([16]byte(next(16))).String()
	case nameAddress:
		name = string(next(int(next(1)[0])))
	default:
		if err == nil {
			return "", turnAway(client, badAddress, "its kind of address is unknown")
		}
	}
	switch port := binary.BigEndian.Uint16(next(2)); {
	case err != nil:
		return "", err
	case head[0] != socksVersion || head[1] != connectCommand:
		return "", turnAway(client, badCommand, "only CONNECT is served")
	case !ValidHost(name):
		return "", turnAway(client, unreachable, "it gave no host's name")
	default:
		return net.JoinHostPort(name, strconv.Itoa(int(port))), nil
	}
}

func turnAway(client io.Writer, status byte, why string) error {
	reply(client, status)
	return fmt.Errorf("%w: %s", errSocks, why)
}

// reply answers a request. SSH does not tell which address the host connected from.
func reply(client io.Writer, status byte) {
	_, _ = client.Write([]byte{socksVersion, status, 0, ipv4Address, 0, 0, 0, 0, 0, 0})
}

func statusOf(err error) byte {
	switch {
	case err == nil:
		return succeeded
	case errors.Is(err, conn.ErrForbidden):
		return notAllowed
	case !errors.Is(err, conn.ErrUnreachable):
		return failed
	case strings.Contains(err.Error(), "refused"):
		return refused
	}
	return unreachable
}
