package text

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// Cast reads JSON values as one type, by the rules of a JSON file. Its zero value must first be prepared.
type Cast struct {
	row *Row
}

// IsPrepared reports whether Prepare has been called.
func (c *Cast) IsPrepared() bool { return c.row != nil }

// Prepare sets the type that values are read as.
func (c *Cast) Prepare(to schema.Type) {
	c.row = NewRow([]*schema.Column{{Name: "value", Type: to}}, nil)
	c.row.isCast = true
}

// Cell returns the cell of a value, for the type's decoder. What that returns is valid until the next call.
func (c *Cast) Cell(json string) *Cell {
	c.row.Begin()
	cell := c.row.At(0)
	cell.text = trimJSON(json)
	var end int
	end, cell.shape = scanValue(cell.text, 0, 0)
	if !cell.check(checkEnd(cell.text, end)) {
		cell.SetUnused()
	}
	return cell
}

// Failed reports whether some part of the last value could not be read. The decoder has made that part NULL.
func (c *Cast) Failed() bool { return c.row.err != nil }

// Check fails the row if some part of the last value could not be read.
func (c *Cast) Check(e *value.Eval) {
	if c.Failed() {
		e.Failf("%v", c.row.err)
	}
}

// JSONFromString returns a string as JSON.
func JSONFromString(e *value.Eval, s string) string {
	if e.Exceeds(len(e.Buffer()) + len(s)) {
		return ""
	}
	return e.Keep(appendJSONString(e.Buffer(), s, "0123456789ABCDEF"))
}

// JSONFromFloat returns the shortest JSON that reads back as f, in DuckDB's spelling. JSON has no number for NaN and
// the infinities, so they are strings.
func JSONFromFloat(e *value.Eval, f float64) string {
	text := e.Buffer()
	start := len(text)
	switch size := math.Abs(f); {
	case math.IsNaN(f) || math.IsInf(f, 0):
		text = append(value.AppendFloat(append(text, '"'), f), '"')
	case size == 0 || size >= 1e-6 && size < 1e21:
		text = strconv.AppendFloat(text, f, 'f', -1, 64)
		if bytes.IndexByte(text[start:], '.') < 0 {
			text = append(text, ".0"...)
		}
	default:
		text = strconv.AppendFloat(text, f, 'e', -1, 64)
		// The exponent loses its plus, or its leading zero.
		if sign := bytes.LastIndexByte(text, 'e') + 1; text[sign] == '+' {
			text = slices.Delete(text, sign, sign+1)
		} else if text[sign+1] == '0' {
			text = slices.Delete(text, sign+1, sign+2)
		}
	}
	return e.Keep(text)
}

// Compact returns JSON without the space between its tokens.
func Compact(e *value.Eval, json string) string {
	if err := checkJSON(json); err != nil {
		e.Failf("%v", err)
		return ""
	} else if !strings.ContainsAny(json, " \t\r\n") {
		return json
	}
	text := e.Buffer()
	for at := skipSpace(json, 0); at < len(json); {
		end := at + 1
		if json[at] == '"' {
			end, _ = scanString(json, at)
		}
		text, at = append(text, json[at:end]...), skipSpace(json, end)
	}
	return e.Keep(text)
}
