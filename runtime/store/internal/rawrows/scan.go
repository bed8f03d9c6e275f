package rawrows

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// Rows gives a store's rows one by one.
type Rows interface {
	// Next returns values that are valid until the next call, or io.EOF.
	Next() ([][]byte, error)
	Close() error
}

// Scan cuts rows into splits for the workers to decode. It implements flow.Reader.
type Scan struct {
	Rows
	Table  *schema.Table
	Fields []Field
	read   int64
	ended  bool
}

const splitBytes = 1 << 20

// firstPosition is the position of the first row of a scan.
const firstPosition = 1

// Next implements flow.Reader.
func (s *Scan) Next(context.Context) (flow.Split, error) {
	part := &split{scan: s, first: firstPosition + s.read}
	for !s.ended && len(part.values.Data)+8*(part.values.Len()+part.rows) < splitBytes {
		values, err := s.Rows.Next()
		if err == io.EOF {
			s.ended = true
			break
		}
		if err != nil {
			return nil, fmt.Errorf("table %s, after %d rows: %w", s.Table.Name, s.read, err)
		}
		for _, raw := range values {
			part.values.Put(value.View(raw), raw != nil)
		}
		part.rows++
		s.read++
	}
	if part.rows == 0 {
		return nil, io.EOF
	}
	return part, nil
}

// Caps implements flow.Reader.
func (*Scan) Caps() flow.ReaderCaps { return flow.ReaderCaps{} }

// Progress implements flow.Reader. The size of a store's table is not known.
func (*Scan) Progress() (done, total int64) { return 0, 0 }

type split struct {
	scan   *Scan
	first  int64
	rows   int
	values column.Bytes // row after row
}

func (s *split) Count() int64 { return int64(s.rows) }

func (*split) Release() {}

func (s *split) row(n int, values [][]byte) [][]byte {
	for i := range values {
		values[i] = At(&s.values, n*len(values)+i)
	}
	return values
}

func (s *split) Read(b *flow.Batch, set column.Set, limit int64, emit func() error) error {
	decoder, vectors := NewDecoder(s.scan.Table, s.scan.Fields), set.Vectors()
	values := make([][]byte, s.values.Len()/s.rows)
	b.Origin = flow.Origin{Prefix: s.scan.Table.Name + ":", Text: func(position int64, row int) string {
		return s.describe(vectors, row, s.row(int(position-s.first), slices.Clone(values)))
	}}
	for n, end := 0, int(min(limit, s.Count())); n < end; {
		for b.Reset(); n < end && b.Len < b.MaxRows; n++ {
			err := decoder.Append(vectors, s.row(n, values))
			b.Positions = append(b.Positions, s.first+int64(n))
			b.Len++
			if err != nil {
				b.Reject(b.Len-1, flow.Malformed, err)
			}
		}
		b.Tally.Read += int64(b.Len)
		if err := emit(); err != nil {
			return err
		}
	}
	return nil
}

// describe returns a row as JSON, with the store's own text for each value that came as text.
func (s *split) describe(vectors []column.Vector, row int, values [][]byte) string {
	shown := map[string]json.RawMessage{}
	for i, c := range s.scan.Table.Read() {
		w := text.NewWriter(nil, nil)
		if field := s.scan.Fields[i]; field.Append == nil && field.Position >= 0 && values[field.Position] != nil {
			w.Text(value.View(values[field.Position]))
		} else {
			text.Put(w, vectors[i], row, c.Type)
		}
		if c.Meta != schema.Absence {
			shown[c.Name] = w.Buffer[:len(w.Buffer)-1]
		}
	}
	described, _ := json.Marshal(shown) // Each part is valid JSON.
	return string(described)
}
