// Package original keeps a message whole in the one text that a row carries for its reject.
//
// That text waits with the row, is spilled with it, and is stored in a checkpoint. A message that has only a value is
// that value. Any other is the marker, its key, its number of headers, the name and the value of each, and its value.
// Each part but the last starts with a uvarint that is 0 if it is NULL, and otherwise its length plus one.
package original

import (
	"encoding/binary"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/value"
)

// Message is a message as its topic has it. Key is nil if it has none.
type Message struct {
	Key, Value []byte
	Headers    []Header
}

// Header is a header of a message. Its Value may be nil.
type Header struct {
	Key   string
	Value []byte
}

// marker starts no value of a format that a topic can have. Its last byte is the version.
const marker = "\xff\xfemessage\x01"

// Join returns the message as one text.
func (m Message) Join() string {
	if m.Key == nil && len(m.Headers) == 0 && !strings.HasPrefix(value.View(m.Value), marker) {
		return string(m.Value)
	}
	const spare = 16
	text := make([]byte, 0, len(marker)+len(m.Key)+len(m.Value)+spare*(1+2*len(m.Headers)))
	text = appendPart(append(text, marker...), m.Key)
	text = binary.AppendUvarint(text, uint64(len(m.Headers)))
	for _, header := range m.Headers {
		text = append(binary.AppendUvarint(text, uint64(len(header.Key)+1)), header.Key...)
		text = appendPart(text, header.Value)
	}
	return value.View(append(text, m.Value...))
}

func appendPart(text, part []byte) []byte {
	if part == nil {
		return append(text, 0)
	}
	return append(binary.AppendUvarint(text, uint64(len(part)+1)), part...)
}

// Cut is the inverse of Join. It takes a text that Join did not make as a value.
func Cut(text string) Message {
	rest, isJoined := strings.CutPrefix(text, marker)
	if !isJoined {
		return Message{Value: []byte(text)}
	}
	r := reader{rest: []byte(rest)}
	m := Message{Key: r.part()}
	for left := r.number(); left > 0 && !r.isShort; left-- {
		m.Headers = append(m.Headers, Header{Key: string(r.part()), Value: r.part()})
	}
	if r.isShort {
		return Message{Value: []byte(text)}
	}
	m.Value = r.rest
	return m
}

type reader struct {
	rest    []byte
	isShort bool
}

func (r *reader) number() uint64 {
	number, n := binary.Uvarint(r.rest)
	if n <= 0 {
		r.isShort = true
		return 0
	}
	r.rest = r.rest[n:]
	return number
}

func (r *reader) part() (part []byte) {
	length := r.number()
	if length == 0 {
		return nil
	} else if length-1 > uint64(len(r.rest)) {
		r.isShort = true
		return nil
	}
	part, r.rest = r.rest[:length-1], r.rest[length-1:]
	return part
}
