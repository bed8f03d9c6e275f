package avro

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/format/internal/hybrid"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// A container is magic, a map of metadata and a marker, and then blocks: each a count of records, their bytes after a
// length, and the marker.
const (
	magic, schemaKey, codecKey = "Obj\x01", "avro.schema", "avro.codec"
	markerBytes                = 16
	// maxBlockBytes limits a block, both compressed and uncompressed, and the metadata.
	maxBlockBytes = 256 << 20
)

// Input returns the format that reads container files with the generated decoder of S.
func Input[S any, P column.SetOf[S]](decode func(P, *Reader)) format.Input {
	return input(func(set column.Set, r *Reader) { decode(set.(P), r) })
}

func (input) Format() *connector.Format { return connector.Avro }

func (in input) Caps() format.InputCaps { return format.InputCaps{Describe: in.Describe} }

type container struct {
	*bufio.Reader
	root   *node
	codec  codec
	marker []byte
	// calendar is nil unless Spark wrote the file in its legacy calendar.
	calendar *hybrid.Calendar
	err      error
}

var errCutShort = errors.New("the file is cut short, or damaged")

func (c *container) long() int64 {
	n, err := binary.ReadVarint(c)
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		err = errCutShort
	}
	c.err = cmp.Or(c.err, err)
	return n
}

// take reads size bytes. It allocates only as the bytes arrive, because size may be damaged.
func (c *container) take(size int64) []byte {
	if c.err == nil && (size < 0 || size > maxBlockBytes) {
		c.err = fmt.Errorf("the file is damaged, or has a block over the limit of %d MiB", maxBlockBytes>>20)
	}
	if c.err != nil {
		return nil
	}
	taken, err := io.ReadAll(io.LimitReader(c, size))
	c.err = err
	if err == nil && int64(len(taken)) < size {
		c.err = errCutShort
	}
	return taken
}

func openContainer(object format.Object) (_ *container, err error) {
	c, metadata := &container{Reader: bufio.NewReader(object)}, map[string]string{codecKey: "null"}
	if string(c.take(int64(len(magic)))) != magic {
		return nil, fmt.Errorf("%s is not an Avro container file", object.Name())
	}
	for count := c.long(); count != 0 && c.err == nil; count = c.long() {
		if count < 0 {
			count = -count
			c.long()
		}
		for ; count > 0 && c.err == nil; count-- {
			if name, content := string(c.take(c.long())), c.take(c.long()); name == schemaKey || name == codecKey ||
				hybrid.IsKey(name) {
				metadata[name] = string(content)
			}
		}
	}
	c.calendar = hybrid.CalendarsOf(metadata).DateTime
	c.marker, c.codec = c.take(markerBytes), codecs[metadata[codecKey]]
	if c.err == nil {
		c.root, c.err = parse(metadata[schemaKey])
	}
	if c.err == nil && c.root.kind != record {
		c.err = errNoRecord
	} else if c.err == nil && c.codec.inflate == nil {
		c.err = fmt.Errorf("its codec %.20q is not supported; deflate, snappy, zstandard and bzip2 are",
			metadata[codecKey])
	}
	if c.err != nil {
		return nil, fmt.Errorf("%s: %w", object.Name(), c.err)
	}
	return c, nil
}

// Describe is the capability of format.InputCaps.
func (input) Describe(object format.Object) ([]schema.Field, error) {
	c, err := openContainer(object)
	if err != nil {
		return nil, err
	}
	const mostParts = 1 << 14
	return c.root.declared(0, new(mostParts)).Fields, nil
}

func (decode input) Open(object format.Object, table *schema.Table) (func() (format.Split, error), error) {
	c, err := openContainer(object)
	if err != nil {
		return nil, err
	}
	for _, declared := range table.Columns {
		_, inFolder := format.FolderValue(object, &declared)
		if found, _ := newResolved(c.root).add(declared.Path(), 0); !found && !inFolder && declared.Required() {
			return nil, fmt.Errorf("%s: %w", object.Name(),
				schema.Lacks([]string{schema.Quote(declared.Name)}, c.root.names))
		}
	}
	last := block{container: c, object: object, table: table, decode: decode, first: 1}
	if last.resolved, err = resolve(c.root, table); err != nil {
		return nil, fmt.Errorf("%s: %w", object.Name(), err)
	}
	return func() (format.Split, error) {
		if _, err := c.Peek(1); err != nil {
			return nil, err
		}
		last.first, last.records, last.stored = last.End(), c.long(), c.take(c.long())
		if marker := c.take(markerBytes); c.err == nil &&
			(string(marker) != string(c.marker) || last.records < 0 || last.records > maxBlockBytes) {
			c.err = errCutShort
		}
		if c.err != nil {
			return nil, fmt.Errorf("%s: after row %d: %w", object.Name(), last.first-1, c.err)
		}
		return new(last), nil
	}, nil
}

// block is a split. Its rows are numbered through the file, from 1.
type block struct {
	container      *container
	object         format.Object
	table          *schema.Table
	decode         input
	resolved       *resolved
	first, records int64
	stored         []byte
}

func (s *block) Count() int64 { return s.records }

func (s *block) End() int64 { return s.first + s.records }

func (*block) Bounds() format.Bounds { return nil }

func (*block) Release() {}

func (s *block) Read(b *flow.Batch, set column.Set, limit int64, emit func() error) error {
	encoded, err := s.container.codec.inflate(s.stored)
	if err != nil {
		return fmt.Errorf("%s: after row %d: the file is damaged: %w", s.object.Name(), s.first-1, err)
	}
	r, position := newReader(s.table, b, min(limit, s.records)), s.first-1
	b.Origin = flow.Origin{
		Prefix: s.object.Name() + ":",
		Text:   func(_ int64, row int) string { return r.rowJSON(set.Vectors(), row) },
	}
	r.start(encoded)
	r.calendar = s.container.calendar
	r.take = func() (int64, bool, error) {
		position++
		r.cut(s.resolved)
		if r.err == nil && position == s.End()-1 && len(r.rest) > 0 {
			r.err = errCutShort
		}
		// Where the records after a bad one start is not known.
		s.fillFromPlace(r, position)
		if r.err != nil {
			r.stopped = fmt.Errorf("%s: %w", b.Origin.At(position), r.err)
		}
		return position, true, nil
	}
	return r.batches(s.decode, set, emit)
}

// fillFromPlace sets the cells that come from the file's name, its folders or the row's number.
func (s *block) fillFromPlace(r *Reader, position int64) {
	for i, c := range r.columns {
		cell := r.row.At(i)
		switch isAbsent, _ := text.Absent(cell); {
		case c.Meta == schema.FileName:
			cell.SetQuoted(s.object.Name())
		case c.Meta == schema.LineNumber:
			cell.SetDecoded(strconv.FormatInt(position, 10))
		case len(s.object.Folders()) > 0 && (isAbsent || format.IsPartition(s.object, c)):
			if spelled, found := format.FolderValue(s.object, c); found {
				cell.SetFolder(spelled)
			}
		}
	}
}
