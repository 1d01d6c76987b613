package screen

import (
	"fmt"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

// The private modes that ask for the mouse, each for more events than the one before.
const (
	mousePresses = 9
	mouseClicks  = 1000
	mouseDrags   = 1002
	mouseMoves   = 1003
)

// The old encoding adds legacyOffset to each number and sends it as one byte.
const (
	legacyOffset = 32
	legacyLimit  = 255 - legacyOffset
)

// EncodeMouse returns the report of an event whose coordinates count from the pane's first cell, or
// nil if the program did not ask for it. A drag that leaves the pane is reported at its edge.
func (s *Screen) EncodeMouse(event uv.MouseEvent) []byte {
	modes, mouse := s.Modes(), event.Mouse()
	_, release := event.(uv.MouseReleaseEvent)
	_, motion := event.(uv.MouseMotionEvent)
	needed := mousePresses
	switch {
	case motion && mouse.Button == uv.MouseNone:
		needed = mouseMoves
	case motion:
		needed = mouseDrags
	case release || mouse.Button > uv.MouseRight:
		needed = mouseClicks
	}
	if modes.tracking < needed {
		return nil
	}
	if modes.tracking == mousePresses {
		mouse.Mod = 0
	}
	if release && !modes.sgrMouse {
		mouse.Button = uv.MouseNone
	}
	button := ansi.EncodeMouseButton(mouse.Button, motion,
		mouse.Mod.Contains(uv.ModShift), mouse.Mod.Contains(uv.ModAlt), mouse.Mod.Contains(uv.ModCtrl))
	cols, rows := s.Size()
	x, y := clamp(mouse.X+1, 1, cols), clamp(mouse.Y+1, 1, rows)
	switch {
	case modes.sgrMouse && release:
		return fmt.Appendf(nil, "\x1b[<%d;%d;%dm", button, x, y)
	case modes.sgrMouse:
		return fmt.Appendf(nil, "\x1b[<%d;%d;%dM", button, x, y)
	}
	return []byte{esc, '[', 'M', button + legacyOffset, byte(min(x, legacyLimit) + legacyOffset), byte(min(y, legacyLimit) + legacyOffset)}
}
