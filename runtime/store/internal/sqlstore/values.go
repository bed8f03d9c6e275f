package sqlstore

import (
	"strings"

	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// Texts is rows as a server reads them: a value for each column, row after row. Bytes are as they are.
type Texts struct {
	column.Bytes
	Width int
}

// pack returns the values in one piece, for a spool.
func (t *Texts) pack() (packed []byte) {
	for i := range t.Len() {
		packed = t.Pack(packed, i)
	}
	return packed
}

// unpackTexts undoes pack.
func unpackTexts(packed []byte, width int) *Texts {
	texts := &Texts{Width: width}
	for len(packed) > 0 {
		packed = texts.Unpack(packed)
	}
	return texts
}

// speller spells the values of a sink's columns. It is not safe for concurrent use.
type speller struct {
	Parameters
	driver *Driver
	array  []byte
}

// text returns a value that is not NULL, and whether the server has such a value at all.
func (s *speller) text(v column.Vector, row int, t schema.Type, live *sqltext.Live) (string, bool) {
	switch {
	case t.Kind == schema.UUID && live.Kind == schema.Bytes:
		return value.View(v.(*column.Fixed[value.UUID]).Values[row][:]), true
	case live.Kind == schema.List:
		return s.arrayText(v.(column.ListVector), row, t.Element(), live)
	case live.Kind == schema.String && t.Kind != schema.String:
		return s.speller.Spell(v, row, t), true
	}
	spelled, at := s.spell(s.driver, v, row, t, live, "=")
	return spelled, at == held
}

var arrayEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func (s *speller) arrayText(list column.ListVector, row int, element schema.Type, live *sqltext.Live) (string, bool) {
	s.array = append(s.array[:0], '{')
	from, to := list.Span(row)
	for at := from; at < to; at++ {
		if at > from {
			s.array = append(s.array, ',')
		}
		if list.Child().IsNull(at) {
			s.array = append(s.array, "NULL"...)
			continue
		}
		spelled, place := s.spell(s.driver, list.Child(), at, element, live, "=")
		s.array = append(append(append(s.array, '"'), arrayEscapes.Replace(spelled)...), '"')
		if place != held {
			return spelled, false
		}
	}
	s.array = append(s.array, '}')
	return value.View(s.array), true
}

func (s *sink) spell(group []*flow.Rows) *Texts {
	texts := &Texts{Width: len(s.table.Columns)}
	speller := &speller{driver: s.driver}
	lives := s.liveColumns()
	for _, rows := range group {
		for row := range rows.Len {
			for i, v := range rows.Vectors {
				if v.IsNull(row) {
					texts.AppendNull()
				} else {
					spelled, _ := speller.text(v, row, s.table.Columns[i].Type, lives[i]) // It has been screened.
					texts.Append(spelled)
				}
			}
		}
	}
	return texts
}

func (s *sink) liveColumns() (lives []*sqltext.Live) {
	for _, c := range s.table.Columns {
		lives = append(lives, s.query.Live[c.Name])
	}
	return lives
}
