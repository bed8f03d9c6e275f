package text

import (
	"encoding/json"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Unfit is the error for a stored value that its column cannot hold, so that no vector has it.
type Unfit struct {
	// Spelled is the value's text.
	Spelled string
	Err     error
}

func (u Unfit) Error() string { return u.Err.Error() }

func (u Unfit) Unwrap() error { return u.Err }

// Spelled returns the text that a cell was given by SetQuoted or SetDecoded, if it was.
func (c *Cell) Spelled() (string, bool) { return c.text, c.shape == quoted || c.shape == decoded }

// UnfitRowJSON is RowJSON for a row of which some values did not fit. unfit has their texts, by column.
func UnfitRowJSON(columns []*schema.Column, vectors []column.Vector, row int, unfit map[int]string) string {
	if len(unfit) == 0 {
		return RowJSON(columns, vectors, row)
	}
	shown := make([]*schema.Column, len(columns))
	values := make([]column.Vector, len(columns))
	for i, c := range columns {
		spelled, isUnfit := unfit[i]
		if !isUnfit {
			shown[i], values[i] = c, vectors[i].New()
			values[i].AppendRange(vectors[i], row, row+1)
			continue
		}
		kind := schema.String
		if (c.Type.IsNumber() || c.Type.IsNested()) && json.Valid([]byte(spelled)) {
			kind = schema.JSON
		}
		vector := new(column.Bytes)
		vector.Append(spelled)
		shown[i], values[i] = &schema.Column{Name: c.Name, Type: schema.Of(kind)}, vector
	}
	return RowJSON(shown, values, 0)
}
