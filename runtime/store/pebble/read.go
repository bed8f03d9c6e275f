package pebble

import (
	"context"
	"errors"
	"io"

	"github.com/cockroachdb/pebble/v2"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/rawrows"
)

// Source returns a table that is read from start to end, in the order of its key.
func Source(table *schema.Table) flow.Source { return source{table} }

type source struct{ table *schema.Table }

func (s source) Table() *schema.Table { return s.table }

func (s source) Settings() []*setting.Setting {
	return connector.Pebble.Flags(connector.Source, nil, s.table)
}

// open returns the current generation, and where the table's columns are in its rows.
func (s source) open(options flow.Options) (*generation, []rawrows.Field, error) {
	g, err := openGeneration(connector.PebbleFolder.In(s.table.Settings), options.Memory)
	if err != nil {
		return nil, nil, err
	}
	fields, err := g.fields(s.table)
	if err != nil {
		return nil, nil, errors.Join(err, g.close())
	}
	return g, fields, nil
}

func (source) Caps() flow.SourceCaps { return flow.SourceCaps{} }

func (s source) Open(_ context.Context, options flow.Options) (flow.Reader, error) {
	g, fields, err := s.open(options)
	if err != nil {
		return nil, err
	}
	iterator, err := g.db.NewIter(nil)
	if err != nil {
		return nil, errors.Join(err, g.close())
	}
	rows := newScan(iterator, len(g.Columns))
	rows.generation = g
	return &rawrows.Scan{Rows: rows, Table: s.table, Fields: fields}, nil
}

type scan struct {
	generation *generation
	iterator   *pebble.Iterator
	step       func(*pebble.Iterator) bool
	values     [][]byte
}

func newScan(iterator *pebble.Iterator, columns int) *scan {
	return &scan{iterator: iterator, step: (*pebble.Iterator).First, values: make([][]byte, columns)}
}

func (s *scan) Next() ([][]byte, error) {
	valid := s.step(s.iterator)
	s.step = (*pebble.Iterator).Next
	if valid {
		return s.values, currentRow(s.iterator, s.values)
	}
	if err := s.iterator.Error(); err != nil {
		return nil, err
	}
	return nil, io.EOF
}

func (s *scan) Close() error { return errors.Join(s.iterator.Close(), s.generation.close()) }

func currentRow(iterator *pebble.Iterator, values [][]byte) error {
	stored, err := iterator.ValueAndErr()
	if err == nil {
		_, err = cutRow(values, stored)
	}
	return err
}
