package store

import (
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/internal/connector"
)

// replaceWhere turns the call that makes a sink into one that heeds the table's replace_where, if it has one.
func (r *request) replaceWhere(sink *ir.Call) *ir.Call {
	at, mode := r.from.ReplaceWhere, r.given(connector.Write.Setting)
	switch {
	case !at.Given() || sink == nil:
		return sink
	case r.from.IsStandIn:
		return &ir.Call{Package: "replace", Name: "Checked", Args: []ir.Arg{sink, ir.ReplaceWhere{}}}
	case !r.store.ReplacesRows && r.store.OrdersByKey:
		r.mistakes.Add(at.Pos, "%s finds a stored row only by its key, so it cannot take replace_where; "+
			"write: upsert replaces the row of each key that is written", r.store.Name)
	case !r.store.ReplacesRows:
		r.mistakes.Add(at.Pos, "what is written to %s cannot be taken back, so it cannot take replace_where",
			r.store.Name)
	case mode.Value != "overwrite" && !strings.Contains(mode.Value, "${"):
		r.mistakes.Add(at.Pos, "%v", connector.ErrReplacesByOverwrite)
	}
	return r.callOf("ReplacingSink", append(sink.Args[1:], ir.ReplaceWhere{})...)
}
