package health

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tandem/test/lab"
)

const linux = `Welcome!
@model
model name	: Some   CPU @ 2.00GHz
@stat
cpu  1000 0 500 8000 100 0 0 0 70 0
cpu0 500 0 250 4000 50 0 0 0 70 0
cpu1 500 0 250 4000 50 0 0 0 0 0
cpu  1020 0 505 8065 105 0 0 5 90 0
@meminfo
MemTotal:       8598323 kB
MemFree:         100000 kB
MemAvailable:   6448742 kB
@load
0.50 1.25 12.00 2/219 21923
@uptime
273900.13 1319.03
@mounts
mount 1 /dev/sda1 /srv/bound
mount 2 /dev/sda1 /
mount 3 tmpfs /mnt/a\0040b
mount 4 nas:/x /mnt/a\0040b
mount 5 none /nothing
mount 6 /dev/sdb /old
mount 7 fuse /home/other
size 2 4096 1048576 524288 262144 1000 750
size 1 4096 1048576 524288 262144 1000 750
size 3 4096 10 10 10 10 10
size 5 4096 0 0 0 0 0
df 6 /dev/sdb 1000 990 10 99% /old
df 7
asked
`

func wantJSON(t *testing.T, r Report, want string) {
	t.Helper()
	if got, err := json.Marshal(r); string(got) != strings.NewReplacer("\n", "", "\t", "").Replace(want) {
		t.Errorf("got %s %v\nwant %s", got, err, want)
	}
}

func TestLinux(t *testing.T) {
	r := Parse(linux)
	wantJSON(t, r, `{"cpu":{"model":"Some CPU @ 2.00GHz","cores":2,"usage":30},"memory":{"total":"8.2G","used":"2.1G","usage":25},"disk":[
		{"mount":"/","total":"4.0G","used":"2.0G","usage":66.7,"inode_usage":25},
		{"mount":"/mnt/a b","total":null,"used":null,"usage":null,"inode_usage":null,"error":"it did not answer in time"},
		{"mount":"/old","total":"1000.0K","used":"990.0K","usage":99,"inode_usage":null},
		{"mount":"/home/other","total":null,"used":null,"usage":null,"inode_usage":null,"error":"the login cannot read it"}],
		"load":{"1m":0.5,"5m":1.25,"15m":12},"uptime":"3d 4h 5m","uptime_seconds":273900}`)
	if want := (Brief{Known: true, Load: 0.5, Memory: 25, Disk: 99, Mount: "/old"}); r.Brief() != want {
		t.Errorf("in brief: %+v", r.Brief())
	}
}

func TestWhatIsNotMeasuredIsNull(t *testing.T) {
	r := Parse("@model\nmodel:\n@stat\ncpu  0 0 0 0 0\ncpu  0 0 0 0 0\n@meminfo\n@load\n@uptime\n@mounts\nasked\n")
	wantJSON(t, r, `{"cpu":{"model":null,"cores":null,"usage":null},"memory":{"total":null,"used":null,"usage":null},"disk":null,
		"load":{"1m":null,"5m":null,"15m":null},"uptime":null,"uptime_seconds":null}`)
	if r.Brief() != (Brief{}) {
		t.Errorf("in brief: %+v", r.Brief())
	}
}

// These programs stand in for the systems' own, and print in their formats.
func TestOtherSystems(t *testing.T) {
	for name, c := range map[string]struct {
		programs map[string]string
		want     string
	}{
		"macOS": {map[string]string{
			"sysctl": `case $2 in machdep.cpu.brand_string) echo Apple M2 ;; hw.ncpu) echo 8 ;; hw.memsize) echo 17179869184 ;;
				vm.loadavg) echo '{ 1.50 2.00 2.50 }' ;; kern.boottime) echo '{ sec = 1700000000, usec = 5 } Tue Nov 14 22:13:20 2023' ;; *) exit 1 ;; esac`,
			"top":     `echo 'CPU usage: 50.0% user, 40.0% sys, 10.0% idle'; echo 'CPU usage: 7.50% user, 5.0% sys, 87.50% idle'`,
			"vm_stat": `printf '%s\n' 'Mach Virtual Memory Statistics: (page size of 16384 bytes)' 'Pages free: 9.' 'Pages active: 262144.' 'Pages wired down: 131072.' 'Pages occupied by compressor: 131072.'`,
			"df": `printf '%s\n' 'Filesystem 1024-blocks Used Available Capacity iused ifree %iused Mounted on' 'devfs 200 200 0 100% 690 0 100% /dev' \
				'map auto_home 0 0 0 100% 0 0 - /System/Volumes/Data/home' '/dev/disk4s1 2097152 1048576 1048576 50% 10 90 10% /Volumes/My Disk 2'`,
		}, `{"cpu":{"model":"Apple M2","cores":8,"usage":12.5},"memory":{"total":"16.0G","used":"8.0G","usage":50},
			"disk":[{"mount":"/Volumes/My Disk 2","total":"2.0G","used":"1.0G","usage":50,"inode_usage":10}],
			"load":{"1m":1.5,"5m":2,"15m":2.5},"uptime":"1h 0m","uptime_seconds":3600}`},
		"FreeBSD": {map[string]string{
			"sysctl": `case $2 in hw.model) echo AMD EPYC ;; hw.ncpu) echo 2 ;; hw.physmem) echo 4294967296 ;; vm.loadavg) echo '{ 0.10 0.20 0.30 }' ;;
				kern.cp_time) [ -e "$0.again" ] && echo 110 0 60 5 1080 || echo 100 0 50 5 1000; : >"$0.again" ;; kern.boottime) echo 1700003540 ;; *) exit 1 ;; esac`,
			"vm_stat": "exit 127",
			"vmstat":  `printf '%s\n' '77 pages freed' '262144 pages inactive' '524288 pages free' '4096 bytes per page'`,
			"df":      `echo '/dev/ada0p2 1048576 1000000 -40000 104% 1 3 25% /'`,
		}, `{"cpu":{"model":"AMD EPYC","cores":2,"usage":20},"memory":{"total":"4.0G","used":"1.0G","usage":25},
			"disk":[{"mount":"/","total":"1.0G","used":"976.6M","usage":104.2,"inode_usage":25}],
			"load":{"1m":0.1,"5m":0.2,"15m":0.3},"uptime":"1m","uptime_seconds":60}`},
	} {
		t.Run(name, func(t *testing.T) {
			bin := t.TempDir()
			c.programs["date"] = "echo 1700003600"
			for program, script := range c.programs {
				if err := os.WriteFile(filepath.Join(bin, program), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
					t.Fatal(err)
				}
			}
			cmd := exec.Command("/bin/sh", "-c", strings.Replace(Script, "-r /proc/meminfo", "-r /dev/null/none", 1))
			cmd.Env = []string{"PATH=" + bin + ":" + os.Getenv("PATH")}
			out, _ := cmd.Output()
			wantJSON(t, Parse(string(out)), c.want)
		})
	}
}

func TestSizes(t *testing.T) {
	for size, want := range map[Size]string{0: "0B", 1023: "1023B", 1024: "1.0K", 1<<20 - 1: "1.0M", 8.2 * (1 << 30): "8.2G", 1 << 62: "4.0E"} {
		if got, _ := size.MarshalText(); string(got) != want {
			t.Errorf("%f: got %s, want %s", size, got, want)
		}
	}
}

// Output that stops anywhere gives fewer figures, and no other ones.
func TestCutOutputTellsNoLie(t *testing.T) {
	whole := Parse(linux)
	lab.Property(t, func(t *rapid.T) {
		r := Parse(linux[:rapid.IntRange(0, len(linux)).Draw(t, "end")])
		for _, pair := range [][2]*float64{{r.CPU.Usage, whole.CPU.Usage}, {r.Memory.Usage, whole.Memory.Usage}, {r.Load.Fifteen, whole.Load.Fifteen}} {
			if pair[0] != nil && *pair[0] != *pair[1] {
				t.Fatalf("got %g, want %g", *pair[0], *pair[1])
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add(linux)
	f.Add("@df\nx 9 9 -9 1% 0 0 - /\n@ticks\n1 2\n3\n@memory\n1\n@pages\n9 bytes per page\n9 pages free\n1 pages inactive\n")
	f.Fuzz(func(t *testing.T, output string) {
		r := Parse(output)
		if _, err := json.Marshal(r); err != nil {
			t.Fatal(err)
		}
		for _, usage := range []*float64{r.CPU.Usage, r.Memory.Usage} {
			if usage != nil && (*usage < 0 || *usage > 100) {
				t.Fatalf("%g%% is in use", *usage)
			}
		}
	})
}
