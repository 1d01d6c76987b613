package picture

import (
	"encoding/xml"
	"flag"
	"image"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"tandem/test/lab"
)

var out = flag.String("out", "", "write the README's picture to this file")

func TestReadme(t *testing.T) {
	s := newStage(t, look{size: image.Pt(138, 32), palette: Dark})
	claude, pane := s.work()
	claude.StartExec(pane, "rm -rf releases/2023*")
	s.Await("APPROVAL")
	s.Press(lab.Prefix, "1")
	s.Await(`(?s)┏ 1 web-1.*then:`)
	shot := s.shoot()
	for _, ofThisMachine := range []string{s.Dir, "127.0.0.1", s.Server.User + "@", "· " + s.Server.User + " "} {
		if strings.Contains(ansi.Strip(shot.Text), ofThisMachine) {
			t.Fatalf("the picture shows %q:\n%s", ofThisMachine, s.Screen())
		}
	}
	var drawn struct {
		Words []string `xml:"g>g>text"`
	}
	if err := xml.Unmarshal([]byte(SVG(shot, Dark)), &drawn); err != nil {
		t.Fatal(err)
	}
	if words := strings.Join(drawn.Words, " "); !strings.Contains(words, "rm -rf releases/2023*") {
		t.Fatalf("the picture lacks the request: %s", words)
	}
	if *out != "" {
		s.save(*out, shot)
	}
}
