package rejects

import (
	"encoding/base64"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/original"
)

// record is a reject, with the parts of its source apart.
type record struct {
	table, at, message string
	reason             flow.Reason
	source             original.Message
}

func (l *Log) recordOf(reject flow.Reject) record {
	r := record{table: l.table, at: reject.At, reason: reject.Reason, message: reject.Message}
	if l.hasMessages {
		r.source = original.Cut(reject.Row)
	} else {
		r.source.Value = []byte(reject.Row)
	}
	return r
}

// line is a reject as text, as a line of the rejects file has it. A field that ends in Base64 is set only if the field
// before it cannot hold all that the source had.
type line struct {
	Table         string             `json:"table"`
	At            string             `json:"at"`
	Reason        flow.Reason        `json:"reason"`
	Message       string             `json:"message"`
	Row           string             `json:"row"`
	RowBase64     *string            `json:"row_base64,omitempty"`
	Key           *string            `json:"key,omitempty"`
	KeyBase64     *string            `json:"key_base64,omitempty"`
	Headers       map[string]*string `json:"headers,omitempty"`
	HeadersBase64 *string            `json:"headers_base64,omitempty"`
}

// line returns the record for a place that holds the texts which pass isText.
func (r record) line(isText func(string) bool) line {
	l := line{Table: r.table, At: legible(r.at, isText), Reason: r.reason, Message: legible(r.message, isText)}
	l.Row, l.RowBase64 = spell(r.source.Value, isText)
	if r.source.Key != nil {
		l.Key = new(string)
		*l.Key, l.KeyBase64 = spell(r.source.Key, isText)
	}
	if len(r.source.Headers) == 0 {
		return l
	}
	l.Headers = map[string]*string{}
	isWhole := true
	for _, header := range r.source.Headers {
		var text *string
		if header.Value != nil {
			text = new(legible(string(header.Value), isText))
		}
		l.Headers[legible(header.Key, isText)] = text
		isWhole = isWhole && isText(header.Key) && isText(string(header.Value))
	}
	if !isWhole || len(l.Headers) < len(r.source.Headers) {
		l.HeadersBase64 = new(encodeHeaders(r.source.Headers))
	}
	return l
}

// spell returns bytes as text, and in base64 too if that text is not the same.
func spell(raw []byte, isText func(string) bool) (text string, encoded *string) {
	text = string(raw)
	if isText(text) {
		return text, nil
	}
	return legible(text, isText), new(base64.StdEncoding.EncodeToString(raw))
}

// legible puts U+FFFD in the place of each character, or byte of none, that is not text.
func legible(raw string, isText func(string) bool) string {
	if isText(raw) {
		return raw
	}
	return strings.Map(func(r rune) rune {
		if !isText(string(r)) {
			return '\uFFFD'
		}
		return r
	}, raw)
}

// encodeHeaders returns each header as NAME:VALUE in base64, or as NAME if it has no value, with commas between them.
func encodeHeaders(headers []original.Header) string {
	var pairs []string
	for _, header := range headers {
		pair := base64.StdEncoding.EncodeToString([]byte(header.Key))
		if header.Value != nil {
			pair += ":" + base64.StdEncoding.EncodeToString(header.Value)
		}
		pairs = append(pairs, pair)
	}
	return strings.Join(pairs, ",")
}
