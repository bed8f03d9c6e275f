package value

// MaxWidth is the most characters to which a text may be padded.
const MaxWidth = 1 << 24

// isTooWide fails the row if a width is past MaxWidth, and reports whether it is.
func (e *Eval) isTooWide(width int64) bool {
	if width > MaxWidth {
		e.Failf("%d characters are more than the limit of %d for padding", width, MaxWidth)
	}
	return width > MaxWidth
}

// PadLeft returns s cut to width characters, or brought to that width by repeating fill before it.
func PadLeft(e *Eval, s string, width int64, fill string) string {
	if Length(s) >= width {
		return s[:runeOffset(s, width)]
	}
	return e.keep(append(appendFill(e, e.scratch, s, width, fill), s...))
}

// PadRight is PadLeft with the fill after s.
func PadRight(e *Eval, s string, width int64, fill string) string {
	if Length(s) >= width {
		return s[:runeOffset(s, width)]
	}
	return e.keep(appendFill(e, append(e.scratch, s...), s, width, fill))
}

// appendFill appends the characters that s lacks of width.
func appendFill(e *Eval, dst []byte, s string, width int64, fill string) []byte {
	if fill == "" {
		e.Failf("%s cannot be padded with the empty string", Excerpt(s))
	}
	if e.Failed() || e.isTooWide(width) || e.Exceeds(len(dst)) {
		return dst
	}
	missing, each := width-Length(s), Length(fill)
	for range missing / each {
		dst = append(dst, fill...)
	}
	return append(dst, fill[:runeOffset(fill, missing%each)]...)
}
