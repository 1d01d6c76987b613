package dialog

import (
	"image"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"tandem/session"
	"tandem/session/host"
	"tandem/theme"
	"tandem/ui/field"
	"tandem/ui/keys"
)

// The rows of the host form.
const (
	rowAlias = iota
	rowHost
	rowPort
	rowUser
	rowKey
	rowJump
	rowDescription
	rowTags
	formRows
)

var formLabels = [formRows]struct{ name, example string }{
	{"Alias", "the name that you and agents use"}, {"Host", "a name or an IP address"}, {"Port", "as in the ssh config, or 22"},
	{"User", "as in the ssh config, or you"}, {"Key", "a path, such as ~/.ssh/id_ed25519"}, {"Jump", "hosts to go through, with commas"},
	{"Description", ""}, {"Tags", "with commas"},
}

// hostForm adds a host to the store, or changes one.
type hostForm struct {
	Sheet
	fields   [formRows]field.Field
	row      int
	replaces string
	store    func(e host.Entry, replaces string) error
	err      error
}

// HostForm edits an entry of the store. An empty one is a new host.
func HostForm(e host.Entry, store func(e host.Entry, replaces string) error) Dialog {
	d := &hostForm{replaces: e.Alias, store: store}
	port := ""
	if e.Port != 0 {
		port = strconv.Itoa(e.Port)
	}
	for row, text := range [formRows]string{e.Alias, e.Host, port, e.User, e.Key, e.Jump, e.Description, strings.Join(e.Tags, ", ")} {
		d.fields[row].Set(text)
	}
	return d
}

func (*hostForm) Sync(session.Snapshot) {}

func (d *hostForm) Paste(text string) { d.fields[d.row].Paste(text) }

func (d *hostForm) Key(k tea.KeyPressMsg) Outcome {
	switch keys.Form.Find(k) {
	case keys.Back:
		return Outcome{Close: true}
	case keys.Down:
		d.row = (d.row + 1) % formRows
	case keys.Up:
		d.row = (d.row + formRows - 1) % formRows
	case keys.Accept:
		if d.err = d.save(); d.err == nil {
			return done("stored "+d.text(rowAlias), nil)
		}
	default:
		d.fields[d.row].Key(k)
	}
	return Outcome{}
}

func (d *hostForm) text(row int) string { return strings.TrimSpace(d.fields[row].Value()) }

func (d *hostForm) list(row int) (items []string) {
	for item := range strings.SplitSeq(d.text(row), ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func (d *hostForm) save() (err error) {
	e := host.Entry{
		Alias: d.text(rowAlias), Host: d.text(rowHost), User: d.text(rowUser), Key: d.text(rowKey),
		Jump: strings.Join(d.list(rowJump), ","), Description: d.text(rowDescription), Tags: d.list(rowTags),
	}
	if port := d.text(rowPort); port != "" {
		if e.Port, err = host.ParsePort(port); err != nil {
			return err
		}
	}
	return d.store(e, d.replaces)
}

func (d *hostForm) Draw(t *theme.Theme, room image.Point) Picture {
	const labelCells = 13
	room.X = min(room.X, 72)
	width := TextWidth(room.X)
	c := Content{Ink: t.Accent, Title: "New host", Keys: keys.Form}
	if d.replaces != "" {
		c.Title = "Edit " + theme.Visible(d.replaces)
	}
	for row, label := range formLabels {
		ink := t.Muted
		text, x := d.fields[row].Line(t, max(width-labelCells, 2))
		if row == d.row {
			ink, c.Cursor = t.Key, &image.Point{X: min(labelCells+x, width-1), Y: row - formRows}
		}
		if d.fields[row].Value() == "" {
			text = t.Faint.Render(label.example)
		}
		c.Body = append(c.Body, ink.Render(t.Fit(label.name, labelCells))+text)
	}
	if d.err != nil {
		c.Foot = t.Wrap(t.Bad, d.err.Error(), width)
	}
	return d.Sheet.Draw(t, c, room)
}

// ConfirmRemove asks before a host leaves the store.
func ConfirmRemove(e host.Entry, remove func(alias string) error) Dialog {
	return &page{
		title: "Remove " + theme.Visible(e.Alias), width: 60, scope: keys.Confirming.Hinting(keys.Accept, "remove it"),
		body: func(t *theme.Theme, width int) []string {
			return t.Wrap("", e.Address().String()+" will leave the host list. Its open panes stay.", width)
		},
		accept: func() Outcome { return done("removed "+e.Alias, remove(e.Alias)) },
	}
}
