package table

import (
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/change"
	"github.com/lookupgen/lookupgen/runtime/internal/exec"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
)

// RejectTimeless moves the versions whose time is NULL from a piece's rows to its rejects.
func RejectTimeless(piece *exec.Piece, clock ticks.Clock) {
	rows := piece.Rows
	if rows == nil {
		return
	}
	_, missing := clock.Read(rows.Vectors)
	rejected := len(piece.Tally.Rejects)
	for row := range missing.Between(0, rows.Len) {
		at := rows.Positions[row]
		piece.Tally.Rejects = append(piece.Tally.Rejects,
			flow.Reject{At: rows.Origin.At(at), Position: at, Message: change.NoTime})
	}
	if len(piece.Tally.Rejects) == rejected {
		return
	}
	var kept []int32
	for row := range rows.Len {
		if !missing.IsNull(row) {
			kept = append(kept, int32(row))
		}
	}
	piece.Keep(kept)
}
