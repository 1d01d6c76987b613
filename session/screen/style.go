package screen

import (
	"image/color"
	"slices"
	"strconv"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

const resetSGR = "\x1b[m"

// The parameters that introduce a colour.
const (
	sgrForeground     = 38
	sgrBackground     = 48
	sgrUnderlineColor = 58
)

// isPlain is several times faster than a comparison with the zero style.
func isPlain(s *uv.Style) bool {
	return s.Fg == nil && s.Bg == nil && s.UnderlineColor == nil && s.Attrs|s.Underline == 0
}

func sameStyle(a, b *uv.Style) bool {
	if isPlain(a) {
		return isPlain(b)
	}
	return *a == *b
}

// applySGR hands uv.ReadStyle one attribute at a time. Given all at once, it takes the parts of a
// colour or a subparameter that it does not understand for attributes of their own.
func applySGR(pen *uv.Style, params ansi.Params) {
	if len(params) == 0 {
		*pen = uv.Style{}
	}
	for len(params) > 0 {
		n, known := attributeLength(params)
		switch {
		case params[0] == 21:
			pen.Underline = uv.UnderlineDouble
		case known:
			uv.ReadStyle(params[:n], pen)
		}
		params = params[n:]
	}
}

// attributeLength returns how many parameters make the first attribute, and whether it is well formed.
func attributeLength(params ansi.Params) (n int, known bool) {
	for n = 1; n < len(params) && params[n-1].HasMore(); {
		n++
	}
	switch first, kind := params[0].Param(0), param(params, 1, 0); {
	case first != sgrForeground && first != sgrBackground && first != sgrUnderlineColor:
		return n, n == 1 || first == 4 && n == 2 && kind <= 5
	case n > 1:
		return n, kind == 5 && n == 3 || kind == 2 && (n == 5 || n == 6)
	case kind == 5:
		n = 3
	case kind == 2:
		n = 5
	default:
		return min(2, len(params)), false
	}
	if n > len(params) {
		return len(params), false
	}
	return n, !slices.ContainsFunc(params[:n], func(p ansi.Param) bool { return p.HasMore() || p.Param(0) > 255 })
}

// attributeSGR holds the parameter of each bit of uv.Style's Attrs.
const attributeSGR = "12356789"

// appendSGR appends a sequence that sets the style whatever was in force before.
func appendSGR(dst []byte, style *uv.Style) []byte {
	if isPlain(style) {
		return append(dst, resetSGR...)
	}
	dst = append(dst, "\x1b[0"...)
	for bit := 0; style.Attrs>>bit != 0; bit++ {
		if style.Attrs>>bit&1 != 0 {
			dst = append(dst, ';', attributeSGR[bit])
		}
	}
	switch style.Underline {
	case uv.UnderlineNone:
	case uv.UnderlineSingle:
		dst = append(dst, ";4"...)
	default:
		dst = append(dst, ';', '4', ':', '0'+style.Underline)
	}
	dst = appendColor(dst, sgrForeground, style.Fg)
	dst = appendColor(dst, sgrBackground, style.Bg)
	dst = appendColor(dst, sgrUnderlineColor, style.UnderlineColor)
	return append(dst, 'm')
}

func appendColor(dst []byte, which int, c color.Color) []byte {
	switch c := c.(type) {
	case nil:
		return dst
	case ansi.BasicColor:
		if c >= ansi.BrightBlack {
			return appendParams(dst, which+52+int(c-ansi.BrightBlack))
		}
		return appendParams(dst, which-8+int(c))
	case ansi.IndexedColor:
		return appendParams(dst, which, 5, int(c))
	}
	r, g, b, _ := c.RGBA()
	return appendParams(dst, which, 2, int(r>>8), int(g>>8), int(b>>8))
}

func appendParams(dst []byte, params ...int) []byte {
	for _, n := range params {
		dst = strconv.AppendInt(append(dst, ';'), int64(n), 10)
	}
	return dst
}

// readSGR returns the style of the sequence from appendSGR that starts text, and what follows it.
func readSGR(text string) (style uv.Style, rest string) {
	var p parser
	i := len("\x1b[")
	for ; text[i] != 'm'; i++ {
		p.paramByte(text[i])
	}
	uv.ReadStyle(p.params[:p.count], &style)
	return style, text[i+1:]
}
