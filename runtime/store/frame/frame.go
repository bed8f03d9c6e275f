// Package frame lets a file of Arrow, which holds a part of a Spark DataFrame, stand for a table.
package frame

import (
	"context"
	"slices"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format/ipc"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/file"
)

// Or returns a source that is the file of the setting frame if that is given, and otherwise the table's own.
func Or(own flow.Source) flow.Source { return source{own} }

type source struct{ flow.Source }

func (s source) Settings() []*setting.Setting {
	return append(s.Source.Settings(), connector.Frame.Setting)
}

// Caps declares nothing for a frame, whatever the table's own store can do.
func (s source) Caps() flow.SourceCaps {
	if connector.Frame.In(s.Table().Settings) != "" {
		return flow.SourceCaps{}
	}
	return s.Source.Caps()
}

func (s source) Open(ctx context.Context, options flow.Options) (flow.Reader, error) {
	table := *s.Table()
	path := connector.Frame.In(table.Settings)
	if path == "" {
		return s.Source.Open(ctx, options)
	}
	table.Settings, table.Columns = setting.Values{connector.Path.Name: {path}}, slices.Clone(table.Columns)
	for i, c := range table.Columns {
		if c.Meta != schema.Absence {
			table.Columns[i].Meta = schema.Data
		}
	}
	return file.Source(&table, ipc.Input()).Open(ctx, options)
}
