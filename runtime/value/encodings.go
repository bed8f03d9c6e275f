package value

import (
	"encoding/base64"
	"encoding/hex"
	"math/bits"
	"strings"
	"unicode/utf8"
)

// Hex returns two upper-case hexadecimal digits for each byte of s.
func Hex(e *Eval, s string) string {
	text := e.scratch
	if e.Exceeds(len(text) + 2*len(s)) {
		return ""
	}
	for _, c := range Raw(s) {
		text = append(text, upperHex[c>>4], upperHex[c&15])
	}
	return e.keep(text)
}

// HexInt returns an integer in hexadecimal. A negative one is its two's complement in 64 bits.
func HexInt[T Integer](e *Eval, a T) string { return HexDecimal(e, Decimal{Lo: uint64(a)}) }

// HexDecimal is HexInt for 128 bits.
func HexDecimal(e *Eval, d Decimal) string {
	if d.Hi == 0 {
		return e.keep(appendHexWord(e.scratch, d.Lo, max(bits.Len64(d.Lo), 1)))
	}
	text := appendHexWord(e.scratch, uint64(d.Hi), bits.Len64(uint64(d.Hi)))
	return e.keep(appendHexWord(text, d.Lo, 64))
}

func appendHexWord(dst []byte, word uint64, size int) []byte {
	for shift := (size - 1) &^ 3; shift >= 0; shift -= 4 {
		dst = append(dst, upperHex[word>>shift&15])
	}
	return dst
}

// Unhex returns the bytes that s spells in hexadecimal. An odd first digit is a byte by itself.
func Unhex(e *Eval, s string) string {
	grown, rest := e.scratch, s
	var err error
	if len(s)%2 == 1 {
		grown, err = hex.AppendDecode(grown, []byte{'0', s[0]})
		rest = s[1:]
	}
	if err == nil {
		grown, err = hex.AppendDecode(grown, Raw(rest))
	}
	if err != nil {
		e.Failf("%s is not hexadecimal", Excerpt(s))
	}
	return e.keep(grown)
}

// ToBase64 returns bytes in standard base64, with padding.
func ToBase64(e *Eval, s string) string {
	if e.Exceeds(len(e.scratch) + base64.StdEncoding.EncodedLen(len(s))) {
		return ""
	}
	return e.keep(base64.StdEncoding.AppendEncode(e.scratch, Raw(s)))
}

// FromBase64 undoes ToBase64. It fails at a line break, and if padding is missing.
func FromBase64(e *Eval, s string) string {
	grown, err := base64.StdEncoding.AppendDecode(e.scratch, Raw(s))
	if err != nil || strings.ContainsAny(s, "\r\n") {
		e.Failf("%s is not in base64", Excerpt(s))
	}
	return e.keep(grown)
}

// URLEncode escapes every byte but letters, digits and - _ . ~ as %HH.
func URLEncode(e *Eval, s string) string {
	text := e.scratch
	for _, c := range Raw(s) {
		switch {
		case (c|0x20)-'a' < 26 || c-'0' < 10 || c == '-' || c == '_' || c == '.' || c == '~':
			text = append(text, c)
		case e.Exceeds(len(text)):
			return ""
		default:
			text = append(text, '%', upperHex[c>>4], upperHex[c&15])
		}
	}
	return e.keep(text)
}

// URLDecode undoes each %HH, and leaves any other percent sign and every plus. It fails unless the result is UTF-8.
func URLDecode(e *Eval, s string) string {
	text := e.scratch
	for rest, found := s, true; found; {
		var plain string
		plain, rest, found = strings.Cut(rest, "%")
		text = append(text, plain...)
		if len(rest) >= 2 && isHex(rest[:2], lowerHex+upperHex) {
			text, _ = hex.AppendDecode(text, Raw(rest[:2]))
			rest = rest[2:]
		} else if found {
			text = append(text, '%')
		}
	}
	if !utf8.Valid(text[len(e.scratch):]) {
		e.Failf("%s does not decode to UTF-8", Excerpt(s))
		return ""
	}
	return e.keep(text)
}
