package debezium

import (
	"crypto/md5"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"testing"
)

// The placeholders are derived here as UnchangedToastedPlaceholder.java derives them.
func TestEveryPlaceholderIsKnown(t *testing.T) {
	const text = "__debezium_unavailable_value"
	id := md5.Sum([]byte(text))
	id[6], id[8] = id[6]&0x0F|0x30, id[8]&0x3F|0x80
	var numbers []int
	for _, b := range []byte(text) {
		numbers = append(numbers, int(b))
	}
	geometry := []byte(
		"\x01\x01\x00\x00\x20\xE6\x10\x00\x00\x00\x00\x00\xFC\x83\xD7\x97\xC1\x00\x00\x00\xFC\x83\xD7\x97\xC1")
	for name, placeholder := range map[string]any{
		"text":            text,
		"bytea":           []byte(text),
		"bytea in hex":    fmt.Sprintf("%x", text),
		"text[]":          []string{text},
		"bytea[]":         [][]byte{[]byte(text)},
		"bigint[]":        numbers,
		"uuid[]":          []string{fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])},
		"hstore as a map": map[string]string{text: text},
		"hstore as JSON":  fmt.Sprintf(`{%q: %[1]q}`, text),
		"geometry":        map[string]any{"wkb": base64.StdEncoding.EncodeToString(geometry), "srid": 4326},
		"point":           json.RawMessage(`{"x":-9.9999999E7,"y":-9.9999999E7,"srid":null}`),
	} {
		compact, _ := json.Marshal(placeholder)
		spaced, _ := json.MarshalIndent(placeholder, "", " ")
		if !isPlaceholder(string(compact)) || !isPlaceholder(string(spaced)) {
			t.Errorf("%s: %s is not known", name, compact)
		}
	}
	for _, raw := range []string{
		`"see __debezium_unavailable_value"`, `["__debezium_unavailable_value","more"]`,
		`"b68a35a7-17ad-35b3-af2a-ae46edb4545a"`,
		`[95,95,100,101,98,101,122,105,117,109,95]`, `{"__debezium_unavailable_value":"a value"}`,
	} {
		if isPlaceholder(raw) {
			t.Errorf("%s is a value", raw)
		}
	}
}

func TestTheZeroOfEachTypeIsFiller(t *testing.T) {
	for raw, want := range map[string]bool{
		`""`: true, `0`: true, `0.0`: true, `"0.00"`: true, `"AA=="`: true, `false`: true,
		`{"scale":0,"value":"AA=="}`:    true,
		`"1970-01-01T00:00:00.000000Z"`: true, `"00:00:00Z"`: true, `"00000000-0000-0000-0000-000000000000"`: true,
		`10`: false, `"a"`: false, `true`: false, `"1970-01-01T00:00:01Z"`: false, `{"scale":0,"value":"AQ=="}`: false,
	} {
		if isFiller(raw, nil) != want {
			t.Errorf("that %s is filler should be %t", raw, want)
		}
	}
	if !isFiller(`"free"`, &field{Default: json.RawMessage(`"free"`)}) {
		t.Error("a column's default is filler")
	}
}
