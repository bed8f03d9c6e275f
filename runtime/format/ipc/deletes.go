package ipc

import (
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/format/internal/claims"
	"github.com/lookupgen/lookupgen/runtime/internal/rowedit"
)

// reread is an object that is opened more than once. Peek starts it again, as open begins with that.
type reread struct {
	format.Object
	content, unread *io.SectionReader
}

func rereadable(object format.Object) (format.Object, error) {
	content, err := object.Random()
	return &reread{Object: object, content: content}, err
}

func (r *reread) Peek(n int) ([]byte, error) {
	r.unread = io.NewSectionReader(r.content, 0, r.content.Size())
	return io.ReadAll(io.NewSectionReader(r.content, 0, int64(n)))
}

func (r *reread) Read(p []byte) (int, error)         { return r.unread.Read(p) }
func (r *reread) Random() (*io.SectionReader, error) { return r.content, nil }
func (*reread) Local() *io.SectionReader             { return nil }

// surveyDeletes finds what must be known of a file's deletes before its first batch is written: whether there are any,
// for the metadata, and which values its dictionaries keep. It returns the edits to use in place of those that it has
// read. replaced has the columns that take a plain layout.
func surveyDeletes(
	object format.Object, stored *arrow.Schema, replaced []int, edits *rowedit.Stream,
) (_ *rowedit.Stream, p *picker, deletes bool, err error) {
	if edits.KeepsRows {
		return edits, nil, false, nil
	}
	p = new(picker)
	var coded []int
	for i, field := range stored.Fields() {
		if holdsDictionary(field.Type) && !isEnum(field) && !slices.Contains(replaced, i) {
			coded = append(coded, i)
		}
	}
	metadata := stored.Metadata()
	if coded == nil && withoutClaims(metadata).Equal(metadata) {
		return edits, p, false, nil
	}
	var all []*rowedit.Edits
	for some, _, _ := edits.Take(math.MaxInt64); some != nil; some, _, _ = edits.Take(math.MaxInt64) {
		all, deletes = append(all, some), deletes || slices.Contains(some.Deleted, true)
	}
	err = edits.Err()
	if err == nil && deletes {
		err = checkRowsMayChange(metadata)
	}
	if err == nil && deletes && coded != nil {
		err = p.findUsed(object.(*reread), coded, rowedit.StreamOf(all...))
	}
	again := rowedit.StreamOf(all...)
	again.Like = edits.Like
	return again, p, deletes, err
}

// findUsed notes the values of some columns' dictionaries that the rows which stay have.
func (p *picker) findUsed(object *reread, columns []int, edits *rowedit.Stream) error {
	file, err := open(&reread{Object: object.Object, content: object.content})
	if err != nil {
		return err
	}
	noting := &picker{isNoting: true, used: map[string]map[string]bool{}}
	p.used = noting.used
	return file.each(func(record arrow.RecordBatch, before int64) error {
		s := &split{located: alreadyRead(record), rowsBefore: before}
		some, from, to := edits.Take(s.End())
		left := rowsLeft(s, some, from, to)
		for _, i := range columns {
			noting.pick(record.Column(i).Data(), left, strconv.Itoa(i))
		}
		return nil
	})
}

// rowsLeft returns the rows of a record batch that some edits do not delete.
func rowsLeft(s *split, edits *rowedit.Edits, from, to int) []int {
	left := make([]int, 0, s.Count())
	for row := range int(s.Count()) {
		isHit := from < to && edits.Positions[from] == s.rowsBefore+int64(row)+1
		if !isHit || !edits.Deletes(from) {
			left = append(left, row)
		}
		if isHit {
			from++
		}
	}
	return left
}

func holdsDictionary(t arrow.DataType) bool {
	switch t := t.(type) {
	case *arrow.DictionaryType:
		return true
	case arrow.ExtensionType:
		return holdsDictionary(t.StorageType())
	case arrow.NestedType:
		return slices.ContainsFunc(t.Fields(), func(f arrow.Field) bool { return holdsDictionary(f.Type) })
	}
	return false
}

// isEnum reports whether a field is an Enum of Polars, whose values are a part of its type.
func isEnum(field arrow.Field) bool {
	return slices.ContainsFunc(field.Metadata.Keys(), func(key string) bool {
		return strings.HasPrefix(key, "_PL_ENUM")
	})
}

func checkRowsMayChange(metadata arrow.Metadata) error {
	for i, key := range metadata.Keys() {
		if err := claims.CheckRowsMayChange(key, metadata.Values()[i]); err != nil {
			return err
		}
	}
	return nil
}
