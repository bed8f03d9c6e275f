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
	case r.store.NoReplace != "":
		r.mistakes.Add(at.Pos, "%s cannot take replace_where: %s", r.store.Name, r.store.NoReplace)
	case mode.Value != "overwrite" && !strings.Contains(mode.Value, "${"):
		r.mistakes.Add(at.Pos, "%v", connector.ErrReplacesByOverwrite)
	}
	return r.callOf("ReplacingSink", append(sink.Args[1:], ir.ReplaceWhere{})...)
}
