package job

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/commit"
)

// A block of a spool starts with its kind. What follows is part of the spool's stored format.
const (
	// rowsBlock has the dumped vectors of some rows, their keys in the table's layout, and their origins.
	rowsBlock byte = iota
	// rejectsBlock has a JSON array of the places of the rows that the output itself has rejected, as an update may.
	rejectsBlock
)

// origins says where the changes of an update came from. It is empty for other rows.
type origins struct {
	prefixes, texts column.Bytes
	positions       column.Fixed[int64]
}

func originsOf(rows *flow.Rows) *origins {
	o := new(origins)
	for row, position := range rows.Positions {
		from := rows.Origin.Place(position)
		if len(rows.Places) > 0 {
			from = rows.Places[row]
		}
		o.prefixes.Append(from.Prefix)
		o.positions.Append(from.Position)
		if rows.Origin.Lasts {
			o.texts.Append(rows.Origin.Text(position, -1))
		}
	}
	return o
}

func (o *origins) giveTo(rows *flow.Rows) {
	for row, position := range o.positions.Values {
		rows.Positions = append(rows.Positions, int64(row))
		rows.Places = append(rows.Places, flow.Place{Prefix: o.prefixes.At(row), Position: position})
	}
	if o.texts.Len() > 0 {
		rows.Origin = flow.Origin{Lasts: true, Text: func(row int64, _ int) string { return o.texts.At(int(row)) }}
	}
}

func blockVectors(rows *flow.Rows, from *origins) []column.Vector {
	return append(slices.Clip(rows.Vectors), &rows.Keys, &from.prefixes, &from.positions, &from.texts)
}

func appendRowsBlock(block []byte, rows *flow.Rows) []byte {
	block = binary.AppendUvarint(append(block, rowsBlock), uint64(rows.Len))
	return column.Dump(block, blockVectors(rows, originsOf(rows)), new(column.Dictionaries))
}

func loadRows(rows *flow.Rows, content []byte) {
	length, n := binary.Uvarint(content)
	from := new(origins)
	column.Load(blockVectors(rows, from), content[n:], new(column.Dictionaries))
	rows.Len = int(length)
	from.giveTo(rows)
}

func appendRejectsBlock(block []byte, rejects []flow.Reject) []byte {
	var places []string
	for _, reject := range rejects {
		places = append(places, reject.At)
	}
	encoded, _ := json.Marshal(places) // they are only strings
	return append(append(block, rejectsBlock), encoded...)
}

// shapeOf describes what an output's blocks hold.
func shapeOf(output flow.Output) string {
	table := output.Table()
	var columns []string
	for _, c := range cmp.Or(output.Caps().Input, table).Read() {
		columns = append(columns, fmt.Sprintf("%q %s", c.Name, c.Type))
	}
	shape := "(" + strings.Join(columns, ", ") + ")"
	if table.PartitionBy != nil {
		shape += fmt.Sprintf(" partitioned by %q", table.PartitionBy)
	}
	if table.Sorted {
		shape += fmt.Sprintf(" sorted %v", table.SortedBy)
	}
	return shape
}

// Replay implements commit.Table. The rows were counted by the run that read them.
func (o *sessionOutput) Replay(ctx context.Context, blocks commit.Blocks) error {
	s := o.session
	s.console.Log.Info("completing the last commit", "table", o.output.Table().Name)
	pool := &flow.RowPool{NewSet: o.newSet()}
	var rejects []flow.Reject
	isKnown := map[string]bool{}
	err := blocks(func(block []byte) error {
		if block[0] == rejectsBlock {
			var places []string
			err := json.Unmarshal(block[1:], &places)
			for _, place := range places {
				isKnown[place] = true
			}
			return err
		}
		rows := pool.Get()
		loadRows(rows, block[1:])
		outcome, err := o.output.Write(ctx, rows, math.MaxInt64)
		rejects = append(rejects, outcome.Tally.Rejects...)
		return err
	})
	if err != nil {
		return err
	}
	outcome, err := o.output.Flush(ctx, math.MaxInt64)
	if err != nil {
		return err
	}
	// An update rejects other changes than it did at first only if its table has changed. Those go with the next
	// commit.
	rejects = slices.DeleteFunc(append(rejects, outcome.Tally.Rejects...), func(r flow.Reject) bool {
		return isKnown[r.At]
	})
	s.hasProgress = s.hasProgress || len(rejects) > 0
	return s.count(&flow.Tally{Rejects: rejects})
}

func (o *sessionOutput) newSet() func() column.Set {
	if o.isForRejects() {
		return o.session.RejectsInto.NewPipeline().NewOutput
	}
	return o.session.NewPipeline().Routes()[o.index].NewOutput
}
