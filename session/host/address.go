package host

import (
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
)

// These admit nothing that could pass for an option, a pattern or a piece of shell.
var (
	plainName = regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_.+-]*$`)
	plainUser = regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_.+@:=/#-]*$`)
)

// Address is [user@]host[:port]. The parts left out are zero.
type Address struct {
	User, Host string
	Port       int
}

// ParseAddress reads an address, which may start with ssh://. An IPv6 host with a port is in brackets.
func ParseAddress(text string) (Address, error) {
	a := Address{Host: strings.TrimPrefix(text, "ssh://")}
	if i := strings.LastIndexByte(a.Host, '@'); i > 0 {
		a.User, a.Host = a.Host[:i], a.Host[i+1:]
	}
	if name, port, err := net.SplitHostPort(a.Host); err == nil {
		a.Host = name
		if a.Port, err = ParsePort(port); err != nil {
			return Address{}, err
		}
	} else if strings.HasPrefix(a.Host, "[") && strings.HasSuffix(a.Host, "]") {
		a.Host = a.Host[1 : len(a.Host)-1]
	}
	return a, a.check()
}

// ParsePort reads a port's number.
func ParsePort(text string) (int, error) {
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil || port == 0 {
		return 0, fmt.Errorf("the port %.20q is no number from 1 to 65535", text)
	}
	return int(port), nil
}

func (a Address) check() error {
	ip, err := netip.ParseAddr(a.Host)
	switch {
	case !plainName.MatchString(a.Host) && (err != nil || ip.Zone() != "" && !plainName.MatchString(ip.Zone())):
		return fmt.Errorf("the host %.80q is no name or IP address", a.Host)
	case a.User != "" && !plainUser.MatchString(a.User):
		return fmt.Errorf("the user %.80q is no login name", a.User)
	case a.Port != 0:
		_, err := ParsePort(strconv.Itoa(a.Port))
		return err
	}
	return nil
}

func (a Address) String() string {
	text := a.Host
	if a.Port != 0 {
		text = net.JoinHostPort(a.Host, strconv.Itoa(a.Port))
	}
	if a.User != "" {
		text = a.User + "@" + text
	}
	return text
}

// options are the arguments with which ssh takes the user and the port over the config's.
func (a Address) options() (args []string) {
	if a.User != "" {
		args = append(args, "-o", `User="`+a.User+`"`)
	}
	if a.Port != 0 {
		args = append(args, "-o", "Port="+strconv.Itoa(a.Port))
	}
	return args
}
