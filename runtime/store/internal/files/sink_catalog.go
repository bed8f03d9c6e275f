package files

import (
	"context"
	"fmt"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/catalog"
)

// catalogSink writes as to a dataset, but leaves the names of partitions and the commit to the catalog.
type catalogSink struct {
	*sink
	layout Layout
}

func (s *catalogSink) Caps() flow.SinkCaps {
	caps := s.sink.Caps()
	caps.NewScreen = s.NewScreen
	return caps
}

func (s *catalogSink) Open(_ context.Context, options flow.Options) (epoch uint64, err error) {
	s.enter(options)
	if s.layout, epoch, err = s.catalog.OpenWrite(options); err != nil {
		return 0, s.failed(err)
	}
	numbered := *s.sink
	numbered.table, numbered.output = s.layout.Table, s.output.(catalog.Output).Numbered(s.layout.Fields)
	f := &folder{
		sink: &numbered, records: catalogRecords{s.catalog},
		partitionOf: func(k string) (string, string) { return strings.Clone(k), strings.Clone(k) },
	}
	s.target = f
	f.scatters = s.layout.Partition != nil
	return epoch, s.failed(f.start(options))
}

func (s *catalogSink) NewScreen() flow.Screen {
	return func(vectors []column.Vector, n int, report func(int, error)) {
		if s.layout.Screen != nil {
			s.layout.Screen(vectors, n, report)
		}
		for i, c := range s.layout.Table.Columns {
			if c.NotNull {
				for row := range vectors[i].NullMask().Between(0, vectors[i].Len()) {
					report(row, fmt.Errorf("column %s is NULL, but is required in the table", c.Name))
				}
			}
		}
	}
}

func (s *catalogSink) Append(ctx context.Context, rows *flow.Rows) error {
	if s.layout.Partition != nil {
		rows.Keys.Reset()
		s.layout.Partition(&rows.Keys, rows)
	}
	return s.sink.Append(ctx, rows)
}

func (s *catalogSink) Close() {
	s.sink.Close()
	s.catalog.Close()
}
