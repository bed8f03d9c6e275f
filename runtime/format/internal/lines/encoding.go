package lines

import (
	"bytes"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
)

// byteOrderMarks maps each byte-order mark to its encoding.
var byteOrderMarks = map[string]encoding.Encoding{
	"\ufeff":   unicode.UTF8,
	"\xFF\xFE": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
	"\xFE\xFF": unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
}

// encodingOf returns the encoding of a file that begins with start, and the file's byte-order mark if it has one.
func encodingOf(start []byte, settings setting.Values) (_ encoding.Encoding, mark string) {
	for mark, marked := range byteOrderMarks {
		if bytes.HasPrefix(start, []byte(mark)) {
			return marked, mark
		}
	}
	return connector.Encoding.In(settings), ""
}

var replacement = []byte("\ufffd")

// strictDecoder emits invalid UTF-8 where the wrapped decoder would replace undecodable bytes with U+FFFD. The row then
// becomes a reject, as it would in a UTF-8 file.
type strictDecoder struct {
	transform.Transformer
	// written is U+FFFD itself in the encoding, or empty if that lacks it.
	written []byte
}

func newStrictDecoder(of encoding.Encoding) strictDecoder {
	written, _ := of.NewEncoder().Bytes(replacement) // most encodings lack it
	return strictDecoder{of.NewDecoder(), written}
}

func (d strictDecoder) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	nDst, nSrc, err = d.Transformer.Transform(dst, src, atEOF)
	decoded := dst[:nDst]
	if found := bytes.Count(decoded, replacement); found > 0 &&
		(len(d.written) == 0 || found > bytes.Count(src[:nSrc], d.written)) {
		copy(decoded, bytes.ReplaceAll(decoded, replacement, []byte("\xFF\xFF\xFF")))
	}
	return nDst, nSrc, err
}
