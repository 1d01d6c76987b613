package remotefs

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
	"path"
	"strings"

	"tandem/session/shell"
)

// Archive is a tar.gz of some paths, made by the host's tar so that it holds what that can restore.
type Archive struct {
	// Paths are absolute. Their members are named without the first slash.
	Paths []string
	// Exclude holds patterns of tar's.
	Exclude []string
	// Keep, if set, is where it stays on the host, in a new private folder. Otherwise it is never on that disk.
	Keep string
}

// Script prints the archive, and exits as tar did.
func (a Archive) Script() string {
	var args string
	for _, pattern := range a.Exclude {
		if pattern = strings.TrimPrefix(strings.Trim(pattern, "/"), "./"); pattern != "" {
			args += " " + shell.Quote("--exclude="+pattern)
		}
	}
	for _, name := range a.Paths {
		// For one tar or another, these would start an option or name an archive.
		if name = name[1:]; name == "" || name[0] == '-' || name[0] == '@' {
			name = "./" + name
		}
		args += " " + shell.Quote(name)
	}
	// GNU tar would read a backslash in a name as an escape, and a Mac's would add files of its own.
	const start = "cd / || exit 9; umask 077; export TAR_OPTIONS=--no-unquote COPYFILE_DISABLE=1 LC_ALL=C\n"
	if a.Keep == "" {
		return start + "exec tar -czf -" + args
	}
	return start + fmt.Sprintf(`mkdir %[1]s || exit 9
trap 'rm -f %[2]s; rmdir %[1]s; exit 9' HUP PIPE TERM
tar -czf %[2]s%[3]s; status=$?
cat %[2]s || kill $$
exit $status`, path.Dir(a.Keep), a.Keep, args)
}

// CheckArchive reads a tar.gz to its end and checksum, and returns how many files and links it holds.
// It tells passed the size of each piece of them.
func CheckArchive(r io.Reader, passed func(int64)) (files int, err error) {
	unzipped, err := gzip.NewReader(bufio.NewReaderSize(r, 8*chunk))
	if err != nil {
		return 0, err
	}
	for members := tar.NewReader(unzipped); ; {
		header, err := members.Next()
		if err != nil {
			if unlessEOF(err) == nil {
				_, err = io.Copy(io.Discard, unzipped)
			}
			return files, err
		}
		if header.Typeflag != tar.TypeDir {
			files++
		}
		for n := int64(1); n > 0 && header.Size > 0; passed(n) {
			n, _ = io.CopyN(io.Discard, members, 1<<20)
		}
	}
}
