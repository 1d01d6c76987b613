package tunnel

import (
	"bytes"
	"io"
	"net"
	"strings"
	"testing"
	"testing/iotest"
)

const (
	greeting, welcome = "\x05\x01\x00", "\x05\x00"
	nowhere           = "\x00\x01\x00\x00\x00\x00\x00\x00"
)

// talk has a client say something, a byte at a time. It returns the address, the reply and what was not read.
func talk(said string) (address, answer, rest string, err error) {
	in, out := strings.NewReader(said), new(bytes.Buffer)
	address, err = readRequest(struct {
		io.Reader
		io.Writer
	}{iotest.OneByteReader(in), out})
	return address, out.String(), said[len(said)-in.Len():], err
}

var requests = []struct{ name, said, address, answer string }{
	{"IPv4", greeting + "\x05\x01\x00\x01\x7f\x00\x00\x01\x1f\x90", "127.0.0.1:8080", welcome},
	{"IPv6", greeting + "\x05\x01\x00\x04" + strings.Repeat("\x00", 15) + "\x01\xff\xff", "[::1]:65535", welcome},
	{"a name", "\x05\x02\x02\x00\x05\x01\x00\x03\x09localhost\x00\x50", "localhost:80", welcome},
	{"an address as a name", greeting + "\x05\x01\x00\x03\x03::1\x00\x50", "[::1]:80", welcome},
	{"only with a login", "\x05\x01\x02", "", "\x05\xff"},
	{"no method", "\x05\x00", "", "\x05\xff"},
	{"BIND", greeting + "\x05\x02\x00\x01\x7f\x00\x00\x01\x00\x50", "", welcome + "\x05\x07" + nowhere},
	{"UDP", greeting + "\x05\x03\x00\x01\x7f\x00\x00\x01\x00\x50", "", welcome + "\x05\x07" + nowhere},
	{"an unknown kind of address", greeting + "\x05\x01\x00\x09", "", welcome + "\x05\x08" + nowhere},
	{"an empty name", greeting + "\x05\x01\x00\x03\x00\x00\x50", "", welcome + "\x05\x04" + nowhere},
	{"a NUL in a name", greeting + "\x05\x01\x00\x03\x03a\x00b\x00\x50", "", welcome + "\x05\x04" + nowhere},
	{"SOCKS4", "\x04\x01\x00\x50\x7f\x00\x00\x01\x00", "", ""},
	{"HTTP", "GET / HTTP/1.1\r\n", "", ""},
}

func TestSocksRequests(t *testing.T) {
	for _, c := range requests {
		address, answer, rest, err := talk(c.said + "early data")
		if address != c.address || answer != c.answer || (err == nil) != (c.address != "") || err == nil && rest != "early data" {
			t.Errorf("%s: got %q, the answer %q and %v, and %q was left", c.name, address, answer, err, rest)
		}
		for end := range len(c.said) {
			if address, _, _, err := talk(c.said[:end]); err == nil {
				t.Errorf("%s, cut at %d: got %q", c.name, end, address)
			}
		}
	}
}

func FuzzSocksRequest(f *testing.F) {
	for _, c := range requests {
		f.Add(c.said)
	}
	f.Fuzz(func(t *testing.T, said string) {
		address, answer, rest, err := talk(said)
		if err != nil {
			if strings.HasPrefix(answer, welcome+"\x05\x00") || address != "" {
				t.Fatalf("%v, and yet %q with the answer %q", err, address, answer)
			}
			return
		}
		name, _, err := net.SplitHostPort(address)
		if err != nil || !ValidHost(name) || answer != welcome {
			t.Fatalf("got %q, with the answer %q: %v", address, answer, err)
		}
		if again, _, _, _ := talk(strings.TrimSuffix(said, rest)); again != address {
			t.Fatalf("got %q, and without what follows %q", address, again)
		}
	})
}
