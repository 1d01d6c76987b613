package lab

import "path/filepath"

// SFTPServer returns the path of OpenSSH's sftp-server, or nothing.
func SFTPServer() string {
	for _, pattern := range []string{"/usr/lib*/*ssh/sftp-server", "/usr/libexec/sftp-server"} {
		if found, _ := filepath.Glob(pattern); len(found) > 0 {
			return found[0]
		}
	}
	return ""
}
