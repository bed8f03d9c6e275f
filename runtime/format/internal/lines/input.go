package lines

import (
	"context"
	"iter"
	"strings"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/linebreak"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// ObjectInput is a format of JSON objects, in a file or one in each message. It is called for each block. It returns
// the scanner to start on the block, and a function that decodes one batch from the scanner.
type ObjectInput func(table *schema.Table, set column.Set, hasCR bool) (_ *Scanner, decode func())

// Format implements format.Input and format.MessageInput.
func (ObjectInput) Format() *connector.Format { return connector.JSON }

// Open implements format.Input.
func (in ObjectInput) Open(object format.Object, table *schema.Table) (func() (format.Split, error), error) {
	cutter, err := NewObjectCutter(object, table.Settings)
	if err != nil {
		return nil, err
	}
	return func() (format.Split, error) {
		block, err := cutter.Next()
		return &objectSplit{block, object, table, in}, err
	}, nil
}

// OpenMessages implements format.MessageInput.
func (in ObjectInput) OpenMessages(
	_ context.Context, table *schema.Table, _ format.Registry,
) func(*format.Messages) flow.Split {
	return func(messages *format.Messages) flow.Split { return &objectSplit{blockOf(messages), nil, table, in} }
}

type objectSplit struct {
	*Block
	object format.Object
	table  *schema.Table
	input  ObjectInput
}

func (s *objectSplit) Read(b *flow.Batch, set column.Set, limit int64, emit func() error) error {
	scanner, decode := s.input(s.table, set, strings.Contains(s.Text, "\r"))
	scanner.Start(s.Block, s.object, s.table, b, limit, linebreak.FirstLine)
	return scanner.Batches(decode, emit)
}

// RecordsOf yields the records of a split that an ObjectInput cut from a file.
func RecordsOf(split format.Split) iter.Seq[string] {
	block := split.(*objectSplit).Block
	return func(yield func(string) bool) {
		for _, record := range block.Records() {
			if !yield(block.Text[record.From:record.To]) {
				return
			}
		}
	}
}
