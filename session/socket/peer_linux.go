package socket

import "golang.org/x/sys/unix"

// folderByNumber is where an open folder can be named by its descriptor.
const folderByNumber = "/proc/self/fd"

func credentials(fd int) (uid, pid int, err error) {
	peer, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0, 0, err
	}
	return int(peer.Uid), int(peer.Pid), nil
}
