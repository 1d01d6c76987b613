package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tandem/session/audit"
)

const disguisedText = "ls\r\n\x1b[2K\u009b\u202eé\x7f\U000e0041 && x"

// auditedDir returns a folder whose log has three entries.
func auditedDir(t *testing.T) string {
	dir := t.TempDir()
	log, err := audit.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	day := func(n int) time.Time { return time.Date(2020, 3, n, 14, 2, 11, 0, time.Local) }
	for _, e := range []audit.Entry{
		{
			Time: day(1), Event: "end", Who: "claude", Agent: true, Tool: "exec", Host: "web-1", User: "deploy", Dir: "/srv",
			Text: "git push", Class: "risky", DecidedBy: "operator", Outcome: "exit 0", DurationMS: 800,
		},
		{Time: day(2), Event: "control", Who: "operator", Text: "pause"},
		{Time: day(3), Event: "start", Who: "operator\x1b", Agent: true, Host: "db-1", Text: disguisedText},
	} {
		if err := log.Append(e); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func printedLog(dir string, o LogOptions) (string, error) {
	var out strings.Builder
	err := Log(&out, dir, o)
	return out.String(), err
}

func TestLogPrintsAndFilters(t *testing.T) {
	const (
		first  = "2020-03-01 14:02:11  end      agent:claude  deploy@web-1:/srv  [exec, risky, by operator, exit 0, 800ms]  git push\n"
		second = "2020-03-02 14:02:11  control  operator  pause\n"
		third  = `2020-03-03 14:02:11  start    agent:operator\x1b  db-1  ls\r\n\x1b[2K\u009b\u202eé\x7f\U000e0041 && x` + "\n"
	)
	dir := auditedDir(t)
	for o, want := range map[LogOptions]string{
		{}:                          first + second + third,
		{Host: "web-*"}:             first,
		{Agent: "operator"}:         second,
		{Since: "2020-03-02"}:       second + third,
		{Until: "2020-03-02"}:       first + second,
		{Until: "2020-03-02 14:02"}: first,
		{Since: "2h"}:               "No entries.\n",
		{Since: "2h", JSON: true}:   "",
	} {
		if got, err := printedLog(dir, o); got != want || err != nil {
			t.Errorf("%+v: %v\n%s", o, err, got)
		}
	}
}

func TestLogJSONIsExactAndInert(t *testing.T) {
	got, err := printedLog(auditedDir(t), LogOptions{JSON: true, Host: "db-1"})
	if want := `"ls\r\n\u001b[2K\u009b\u202eé\u007f\udb40\udc41 && x"`; err != nil || !strings.Contains(got, want) {
		t.Errorf("%v\n%s", err, got)
	}
	var r audit.Record
	if err := json.Unmarshal([]byte(got), &r); err != nil || r.Text != disguisedText || r.Seq != 3 {
		t.Errorf("read back %+v, %v", r, err)
	}
}

func TestLogMoments(t *testing.T) {
	now := time.Date(2026, 3, 10, 12, 0, 0, 0, time.FixedZone("", 3600))
	for text, want := range map[string]string{
		"90m": "03-10 10:30:00", "7d": "03-03 12:00:00", "2026-03-01": "03-01 00:00:00", "9:05": "03-10 09:05:00", "09:05:07": "03-10 09:05:07",
		"2026-03-01 14:30": "03-01 14:30:00", "2026-03-01T14:30:05": "03-01 14:30:05", "2026-03-01T14:30:00Z": "03-01 15:30:00",
	} {
		if got, _, err := parseMoment(text, now); err != nil || got.In(now.Location()).Format("01-02 15:04:05") != want {
			t.Errorf("%s is %v, %v", text, got, err)
		}
	}
}

func TestLogRefusesBadOptions(t *testing.T) {
	for o, want := range map[LogOptions]string{
		{Since: "01/02/2026"}:      `--since: "01/02/2026" is not an age`,
		{Until: "-2h"}:             `--until: "-2h" is not an age`,
		{Since: "1h", Until: "2h"}: "--since 1h is not before --until 2h",
		{Verify: true, Host: "a"}:  "--verify checks the whole log",
	} {
		if _, err := printedLog(t.TempDir(), o); !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("%+v: %v", o, err)
		}
	}
}

func TestLogVerify(t *testing.T) {
	dir := auditedDir(t)
	path := filepath.Join(dir, audit.FileName)
	data, _ := os.ReadFile(path)
	sound := string(data)
	hash := sound[len(sound)-67 : len(sound)-3]
	const intact = "The chain is intact: entries 1 to 3.\n"
	last := "Last hash: " + hash + "\n"
	for _, c := range []struct {
		log       string
		options   LogOptions
		want, err string
	}{
		{sound, LogOptions{Verify: true}, intact + last, "<nil>"},
		{sound, LogOptions{Verify: true, JSON: true}, `{"intact":true,"entries":3,"torn":0,"last_seq":3,"last_hash":"` + hash + "\"}\n", "<nil>"},
		{sound + `{"ti`, LogOptions{Verify: true}, intact + "Lines cut short by a crash: 1\n" + last, "<nil>"},
		{strings.Replace(sound, "pause", "resume", 1), LogOptions{Verify: true}, last, "audit.jsonl line 2: the line was edited"},
		{"", LogOptions{Verify: true}, "No entries.\n", "<nil>"},
		{"junk\n", LogOptions{}, "", "lines that are not entries (1)"},
	} {
		if err := os.WriteFile(path, []byte(c.log), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := printedLog(dir, c.options); got != c.want || !strings.Contains(fmt.Sprint(err), c.err) {
			t.Errorf("got %q, %v; want %q, %s", got, err, c.want, c.err)
		}
	}
}
