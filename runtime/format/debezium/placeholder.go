package debezium

import (
	"encoding/json"
	"slices"
	"strings"
)

// These stand for a TOAST value that an update left as it was. Debezium's UnchangedToastedPlaceholder.java makes them.
const (
	placeholderText   = "__debezium_unavailable_value"
	placeholderBase64 = "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ=="
	placeholderHex    = "5f5f646562657a69756d5f756e617661696c61626c655f76616c7565"
	// placeholderUUID is made from the MD5 of the text.
	placeholderUUID = "b68a35a7-17ad-35b3-af2a-ae46edb4545a"
	// These are the well-known binary of two points far from any data, in base64.
	placeholderGeometry  = "AQEAACDmEAAAAAAA/IPXl8EAAAD8g9eXwQ=="
	placeholderGeography = "AQEAACDmEAAADCHn/f9/ZkAYQs77/39WQA=="
	// placeholderCoordinate is both coordinates of a point.
	placeholderCoordinate = -99999999
)

// placeholderTraces has a substring of each placeholder that no spacing or escaping changes. A value without any of
// them need not be parsed.
var placeholderTraces = []string{
	placeholderText, placeholderBase64[:32], placeholderHex, placeholderUUID, placeholderGeometry[:12], "-99999999",
	"-9.9999999E7",
}

// isPlaceholder reports whether the JSON of a value is a placeholder of any type.
func isPlaceholder(raw string) bool {
	const shortest, longest = len(placeholderText), 400
	if len(raw) < shortest || len(raw) > longest {
		return false
	}
	hasTrace := slices.ContainsFunc(placeholderTraces, func(trace string) bool { return strings.Contains(raw, trace) })
	mayBeNumbers := raw[0] == '[' && strings.HasPrefix(strings.TrimSpace(raw[1:]), "95")
	if !hasTrace && !mayBeNumbers {
		return false
	}
	var parsed any
	if json.Unmarshal([]byte(raw), &parsed) != nil {
		return false
	}
	switch parsed := parsed.(type) {
	case string:
		return isPlaceholderString(parsed)
	case []any:
		return isPlaceholderArray(parsed)
	case map[string]any:
		return isPlaceholderObject(parsed)
	}
	return false
}

// isPlaceholderString covers text, JSON, bytes in each of their encodings, and an hstore that is sent as JSON in a
// string.
func isPlaceholderString(text string) bool {
	switch text {
	case placeholderText, placeholderBase64, placeholderHex, placeholderGeometry, placeholderGeography:
		return true
	}
	var hstore map[string]any
	return json.Unmarshal([]byte(text), &hstore) == nil && isPlaceholderObject(hstore)
}

// isPlaceholderArray covers arrays of one string, and arrays of integers or dates, which have a number for each byte of
// the text.
func isPlaceholderArray(elements []any) bool {
	if len(elements) == 1 {
		text, _ := elements[0].(string)
		return text == placeholderUUID || isPlaceholderString(text)
	}
	return slices.EqualFunc(elements, []byte(placeholderText), func(element any, b byte) bool {
		return element == float64(b)
	})
}

// isPlaceholderObject covers hstores, geometries and points.
func isPlaceholderObject(members map[string]any) bool {
	isHstore := len(members) == 1 && members[placeholderText] == placeholderText
	isGeometry := members["wkb"] == placeholderGeometry || members["wkb"] == placeholderGeography
	isPoint := members["x"] == float64(placeholderCoordinate) && members["y"] == float64(placeholderCoordinate)
	return isHstore || isGeometry || isPoint
}
