package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"tandem/session/record"
)

// storeCast writes events as a part of the pane p1, and returns its path.
func storeCast(t *testing.T, dir string, part int, events ...string) string {
	path := filepath.Join(dir, "recordings", fmt.Sprintf("20260301T140211Z_web-1_p1_%d.cast", part))
	text := `{"version":2,"width":80,"height":24}` + "\n" + strings.Join(events, "\n") + "\n"
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func replayed(ctx context.Context, dir string, o ReplayOptions) (string, error) {
	var out strings.Builder
	err := Replay(ctx, &out, dir, o)
	return out.String(), err
}

func TestReplayFindsARecording(t *testing.T) {
	dir := t.TempDir()
	storeCast(t, dir, 10, `[0,"o","ten\n"]`)
	path := storeCast(t, dir, 9, `[0,"o","nine\n"]`)
	for name, want := range map[string]string{
		"p1": "[tandem: the recording before part 9 was deleted]\r\nnine\nten\n", filepath.Base(path): "nine\n", path: "nine\n",
	} {
		if got, err := replayed(t.Context(), dir, ReplayOptions{Recording: name}); got != want || err != nil {
			t.Errorf("%s: %q, %v", name, got, err)
		}
	}
	if got, _ := replayed(t.Context(), dir, ReplayOptions{}); !strings.Contains(got, "web-1  p1    1 KiB  "+filepath.Base(path)) {
		t.Errorf("the list is\n%s", got)
	}
	if got, _ := replayed(t.Context(), t.TempDir(), ReplayOptions{}); got != "No recordings.\n" {
		t.Errorf("the empty list is %q", got)
	}
}

func TestReplayPace(t *testing.T) {
	dir := t.TempDir()
	storeCast(t, dir, 1, `[1,"o","a"]`, `[30,"m","ls"]`, `[61,"o","b"]`)
	for o, want := range map[ReplayOptions]time.Duration{
		{}: 61 * time.Second, {Speed: 2}: 30500 * time.Millisecond, {Speed: 2, MaxIdle: time.Second}: 1500 * time.Millisecond, {Speed: math.Inf(1)}: 0,
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			o.Recording = "p1"
			if got, err := replayed(t.Context(), dir, o); got != "ab\r\n" || err != nil || time.Since(start) != want {
				t.Errorf("%+v: %q, %v after %v", o, got, err, time.Since(start))
			}
		})
	}
}

func TestReplayIsHarmlessAndRestoresWhenInterrupted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		r := record.Open(dir).Start("p1", "web-1", 80, 24)
		for _, chunk := range []string{"\x1b[?1049h\x1b[?25l\x1b[?1000h\x1b]5", "2;c;aGk=\a\x1b]0;title\a\x1b[6nhi\x1b[", "31m", "unseen"} {
			r.Output([]byte(chunk))
			time.Sleep(time.Minute)
		}
		r.Close()
		ctx, cancel := context.WithTimeout(t.Context(), 150*time.Second)
		defer cancel()
		got, err := replayed(ctx, dir, ReplayOptions{Recording: "p1"})
		const want = "\x1b[?1049h\x1b[?25lhi\x1b[31m" + "\x1b[?1049l\x1b7\x1b[r\x1b8\x1b[m\x1b(B\x1b)B\x0f\x1b[4l\x1b[?7h\x1b[?25h\r\n"
		if got != want || !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%q, %v", got, err)
		}
	})
}

func TestReplayErrors(t *testing.T) {
	dir := t.TempDir()
	storeCast(t, dir, 1, "junk")
	for o, want := range map[ReplayOptions]string{
		{Recording: "p2"}:                        `there is no recording "p2"`,
		{Recording: "p1"}:                        "line 2 is not an event",
		{Recording: dir}:                         "is a directory",
		{Recording: "p1", Speed: -1}:             "the speed must be above zero",
		{Recording: "p1", MaxIdle: -time.Second}: "the longest pause cannot be -1s",
	} {
		if _, err := replayed(t.Context(), dir, o); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%+v: %v", o, err)
		}
	}
}
