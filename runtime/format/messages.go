package format

import (
	"context"
	"errors"
	"fmt"
	"sort"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/original"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Message is a record of a topic. Its Value is nil if it is a tombstone.
type Message struct {
	Offset, Millis int64
	Key, Value     []byte
	Headers        []Header
}

// Header is a header of a message.
type Header = original.Header

// Messages are consecutive messages of one partition.
type Messages struct {
	Topic     string
	Partition int32
	All       []Message
	// AreKeys is set if they are tombstones that must be read as deletes, even by a format that has deletes of its own.
	AreKeys bool
}

// At returns the message at an offset, which must have one.
func (m *Messages) At(offset int64) *Message {
	return &m.All[sort.Search(len(m.All), func(i int) bool { return m.All[i].Offset >= offset })]
}

// Prefix returns what comes before an offset to name a message.
func (m *Messages) Prefix() string { return fmt.Sprintf("%s/%d@", m.Topic, m.Partition) }

// Text serves flow.Origin. The text of a message has its key and headers too, as original.Cut finds them.
func (m *Messages) Text(offset int64, _ int) string {
	found := m.At(offset)
	return original.Message{Key: found.Key, Value: found.Value, Headers: found.Headers}.Join()
}

// Registry has schemas by number. It waits out an outage, and is safe for concurrent use.
type Registry interface {
	// Schema returns the texts of the schemas that a schema refers to, followed by its own text. The error may be
	// ErrNoSchema.
	Schema(ctx context.Context, id int) ([]string, error)
	// Register returns the number of the schema of the topic's values.
	Register(ctx context.Context, schema string) (id int, err error)
}

// ErrNoSchema is the error for a number that a registry does not know.
var ErrNoSchema = errors.New("the registry has no such schema")

// MessageInput is a format to read from a topic.
type MessageInput interface {
	// Format returns the descriptor, which has the format's name and settings.
	Format() *connector.Format
	// OpenMessages returns a function that makes a split of messages, whose positions are their offsets. registry is
	// nil unless the format takes that setting.
	OpenMessages(ctx context.Context, table *schema.Table, registry Registry) func(*Messages) flow.Split
}

// MessageOutput is a format to write to a topic.
type MessageOutput interface {
	// Format returns the descriptor, which has the format's name and settings.
	Format() *connector.Format
	// EncodeMessages returns a function that appends each row's message value to values. The function is safe for
	// concurrent use.
	EncodeMessages(
		ctx context.Context, table *schema.Table, registry Registry,
	) (func(values *column.Bytes, rows *flow.Rows) error, error)
}
