package read

import (
	"errors"
	"io"
	"math"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

type vectorSet []column.Vector

func (v vectorSet) Vectors() []column.Vector { return v }

// Scan gives take some columns of a file, a batch at a time, with the positions of the rows. It is for columns that no
// generated code knows.
func Scan(
	file *tablelog.File, input format.Input, columns []schema.Column,
	take func(vectors []column.Vector, positions []int64),
) error {
	var set vectorSet
	for _, c := range columns {
		set = append(set, column.Of(c.Type))
	}
	b := &flow.Batch{MaxRows: 4096, Columns: set}
	emit := func() error {
		b.Sweep()
		if rejects := b.Tally.Take().Rejects; len(rejects) > 0 {
			return errors.New(rejects[0].At + ": " + rejects[0].Message)
		}
		take(set, b.Positions[:b.Len])
		return nil
	}
	return With(file, func(o *Object) error {
		next, err := input.Open(o, &schema.Table{Columns: columns})
		for err == nil {
			var part format.Split
			if part, err = next(); err == nil {
				err = part.Read(b, set, math.MaxInt64, emit)
			} else if err == io.EOF {
				return nil
			}
		}
		return err
	})
}
