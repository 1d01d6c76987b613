package health

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A row of df: source, total, used, available, and where it has them the inodes used and free.
var dfRow = regexp.MustCompile(`^(.*?) +(\d{1,30}) +(\d{1,30}) +(-?\d{1,30}) +\d+%(?: +(\d{1,30}) +(\d{1,30}) +(?:\d+%|-))? +(/.*)$`)

// readDF returns the disk of a row of df -k.
func readDF(row string) (d Disk, source string, ok bool) {
	m := dfRow.FindStringSubmatch(row)
	if m == nil {
		return Disk{}, "", false
	}
	field := func(i int) float64 {
		n, _ := strconv.ParseFloat(m[i], 64)
		return n
	}
	return Disk{Mount: m[7], Space: spaceOf(field(2)*1024, field(3)*1024, field(4)*1024), InodeUsage: percent(field(5), field(5)+field(6))}, m[1], true
}

// Simulators and cryptexes are images, which are always full.
var appleImage = regexp.MustCompile(`^/Library/Developer/CoreSimulator/|/com\.apple\.security\.cryptexd/`)

func bsdDisks(rows []string) (disks []Disk) {
	for _, row := range rows {
		d, source, ok := readDF(row)
		if ok && d.Total != nil && !slices.Contains([]string{"devfs", "fdescfs", "procfs", "linprocfs", "kernfs", "ptyfs"}, source) && !appleImage.MatchString(d.Mount) {
			disks = append(disks, d)
		}
	}
	return disks
}

var octal = regexp.MustCompile(`\\0[0-3][0-7]{2}`)

func unescape(name string) string {
	return octal.ReplaceAllStringFunc(name, func(escape string) string {
		b, _ := strconv.ParseUint(escape[1:], 8, 8)
		return string(rune(b))
	})
}

type mount struct {
	Disk
	id, source string
}

// linuxDisks matches the mounts with their answers, which come in any order or never.
func linuxDisks(lines []string) (disks []Disk) {
	var mounts []mount
	for _, line := range lines {
		kind, rest, _ := strings.Cut(line, " ")
		id, rest, _ := strings.Cut(rest, " ")
		if source, point, _ := strings.Cut(rest, " "); kind == "mount" {
			// A later mount covers an earlier one.
			m := mount{Disk{Mount: unescape(point), Error: "it did not answer in time"}, id, source}
			mounts = append(slices.DeleteFunc(mounts, func(other mount) bool { return other.Mount == m.Mount }), m)
		} else if i := slices.IndexFunc(mounts, func(m mount) bool { return m.id == id }); i >= 0 {
			mounts[i].Disk = answer(mounts[i].Mount, kind, rest)
		}
	}
	for i, m := range mounts {
		// As df does, a device is listed once, by its shortest name.
		again := strings.HasPrefix(m.source, "/dev/") && slices.ContainsFunc(mounts, func(other mount) bool {
			shorter := len(other.Mount) < len(m.Mount) || len(other.Mount) == len(m.Mount) && slices.Index(mounts, other) < i
			return other.source == m.source && other.Error == "" && shorter
		})
		if !again && (m.Total != nil || m.Error != "") {
			disks = append(disks, m.Disk)
		}
	}
	return disks
}

func answer(point, kind, text string) Disk {
	if n := numbersIn(text); kind == "size" && len(n) == 6 {
		block, all, free, available, inodes, freeInodes := n[0], n[1], n[2], n[3], n[4], n[5]
		return Disk{Mount: point, Space: spaceOf(all*block, (all-free)*block, available*block), InodeUsage: percent(inodes-freeInodes, inodes)}
	}
	d, _, ok := readDF(text)
	if d.Mount = point; !ok {
		d.Error = "the login cannot read it"
	}
	return d
}
