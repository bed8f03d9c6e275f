package avro

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/format/internal/message"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// A message is a zero byte, the number of its schema in four bytes, and a record.
const headerBytes = 5

// Messages returns the format that reads a topic with the generated decoder of S.
func Messages[S any, P column.SetOf[S]](decode func(P, *Reader)) format.MessageInput {
	return Input(decode).(input)
}

func (decode input) OpenMessages(
	ctx context.Context, table *schema.Table, registry format.Registry,
) func(*format.Messages) flow.Split {
	known := &schemas{ctx: ctx, table: table, registry: registry, byID: map[uint32]written{}}
	return func(messages *format.Messages) flow.Split { return &messageSplit{messages, known, decode} }
}

// schemas caches the schemas that a topic's writers have used.
type schemas struct {
	ctx      context.Context
	table    *schema.Table
	registry format.Registry
	mutex    sync.Mutex
	byID     map[uint32]written
}

// written is a writer's schema. If the schema is a record, it also says how to read the table from it. fault is why
// messages of this schema cannot be read.
type written struct {
	root     *node
	resolved *resolved
	fault    error
	at       time.Time
}

// find returns an error only if the registry cannot answer. An id that the registry does not know is requested again
// after a second.
func (s *schemas) find(id uint32) (written, error) {
	const mostKept = 1 << 14
	s.mutex.Lock()
	defer s.mutex.Unlock()
	w, isKnown := s.byID[id]
	if isKnown && (!errors.Is(w.fault, format.ErrNoSchema) || time.Since(w.at) < time.Second) {
		return w, nil
	}
	texts, err := s.registry.Schema(s.ctx, int(int32(id)))
	w = written{at: time.Now()}
	switch {
	case errors.Is(err, format.ErrNoSchema):
		w.fault = fmt.Errorf("it has the schema %d: %w", id, err)
	case err != nil:
		return w, err
	default:
		w.root, w.fault = parse(texts...)
		if w.fault == nil && w.root.kind == record {
			w.resolved, w.fault = resolve(w.root, s.table)
		}
	}
	if len(s.byID) == mostKept {
		clear(s.byID)
	}
	s.byID[id] = w
	return w, nil
}

type messageSplit struct {
	*format.Messages
	schemas *schemas
	decode  input
}

func (s *messageSplit) Count() int64 { return int64(len(s.All)) }

func (*messageSplit) Release() {}

func (s *messageSplit) Read(b *flow.Batch, set column.Set, limit int64, emit func() error) error {
	r := &messageReader{Reader: newReader(s.schemas.table, b, min(limit, s.Count())), split: s}
	r.parts, r.take = message.NewCells(r.row, s.schemas.table, s.Messages), r.takeMessage
	b.Origin = flow.Origin{Prefix: s.Prefix(), Lasts: true, Text: s.Text}
	return r.batches(s.decode, set, emit)
}

type messageReader struct {
	*Reader
	split *messageSplit
	parts *message.Cells
	taken int
	// last is the schema whose id is lastID. The next message nearly always has the same schema.
	last   written
	lastID uint32
}

func (r *messageReader) takeMessage() (position int64, isRow bool, fault error) {
	m := &r.split.All[r.taken]
	r.parts.Fill(r.taken)
	r.taken++
	if m.Value == nil && !r.parts.Replays() {
		return m.Offset, false, nil
	} else if m.Value == nil {
		return m.Offset, true, r.takeTombstone(m.Key)
	}
	fault = r.open(m.Value)
	if fault == nil && r.last.resolved == nil {
		fault = errNoRecord
	} else if fault == nil {
		fault = r.cutWhole()
	}
	return m.Offset, true, fault
}

var errUnframed = errors.New(
	"it does not start with a zero byte and the number of a schema, as the serializers of a registry write Avro")

// open sets last to a message's schema, and starts to read the record after the header.
func (r *messageReader) open(encoded []byte) error {
	if len(encoded) < headerBytes || encoded[0] != 0 {
		return errUnframed
	}
	if id := binary.BigEndian.Uint32(encoded[1:]); id != r.lastID || r.last.root == nil {
		r.lastID = id
		r.last, r.stopped = r.split.schemas.find(id)
	}
	r.start(encoded[headerBytes:])
	return cmp.Or(r.stopped, r.last.fault)
}

func (r *messageReader) cutWhole() error {
	r.cut(r.last.resolved)
	if r.err == nil && len(r.rest) > 0 {
		return errors.New("it has bytes after its record, so it is not Avro of its schema")
	}
	return r.err
}

// takeTombstone reads a key that is an Avro record, an Avro scalar, or else plain text.
func (r *messageReader) takeTombstone(key []byte) error {
	var bare *string
	switch err := r.open(key); {
	case errors.Is(err, errUnframed) && key != nil && utf8.Valid(key):
		bare = new(string(key))
	case errors.Is(err, errUnframed):
	case err != nil:
		return fmt.Errorf("its key: %w", err)
	case r.last.resolved != nil:
		if err := r.cutWhole(); err != nil {
			return fmt.Errorf("its key: %w", err)
		}
	default:
		if n := r.branch(r.last.root, 0); n.kind != null && n.kind < array && !n.isBinary() {
			bare = new(string(r.appendScalar(nil, n, false)))
		}
	}
	return cmp.Or(r.err, r.parts.Delete(bare))
}

// MessageOutput returns the format that writes a topic.
func MessageOutput() format.MessageOutput { return output{} }

func (output) EncodeMessages(
	ctx context.Context, table *schema.Table, registry format.Registry,
) (func(*column.Bytes, *flow.Rows) error, error) {
	e := newEncoder(table)
	id, err := registry.Register(ctx, e.schema)
	header := binary.BigEndian.AppendUint32([]byte{0}, uint32(id))
	return func(values *column.Bytes, rows *flow.Rows) error {
		for row := range rows.Len {
			values.Extend(e.append(append(values.Data, header...), rows.Vectors, row))
		}
		return nil
	}, err
}
