package conn

import "net"

// acknowledge does nothing: macOS has no public way to hurry an acknowledgement.
func acknowledge(*net.TCPConn) {}
