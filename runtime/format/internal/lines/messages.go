package lines

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"unicode/utf8"

	"github.com/lookupgen/lookupgen/runtime/internal/linepos"

	"github.com/lookupgen/lookupgen/internal/linebreak"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/format/internal/message"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// blockOf returns a block in which line n, counting from 0, is the value of message n. The values may contain line
// breaks.
func blockOf(messages *format.Messages) *Block {
	buffer := buffers.Get()
	*buffer = (*buffer)[:0]
	for i := range messages.All {
		*buffer = append(append(*buffer, messages.All[i].Value...), '\n')
	}
	return &Block{Text: value.View(*buffer), Messages: messages, buffer: buffer}
}

func (s *Scanner) startMessages(block *Block, table *schema.Table) {
	all := block.Messages.All
	s.messages, s.parts = all, message.NewCells(s.Row, table, block.Messages)
	s.areKeys = block.Messages.AreKeys
	s.isRegular = s.isRegular && !s.parts.FillsAny() && bytes.IndexByte(value.Raw(block.Text), '\r') < 0 &&
		linebreak.Count(block.Text) == int64(len(all))
	s.batch.Origin = flow.Origin{Prefix: block.Messages.Prefix(), Lasts: true, Text: block.Messages.Text}
}

// position returns the position of a line.
func (s *Scanner) position(line int64) int64 {
	switch {
	case s.messages != nil:
		return s.messages[line].Offset
	case s.records != nil:
		return s.records[line-s.firstRecord].Position
	case s.isJSON:
		return linepos.Of(line, 0)
	}
	return line
}

// KeyToDelete returns the key of the current message, if its block has only keys.
func (s *Scanner) KeyToDelete() (key string, isKey bool) {
	if !s.areKeys {
		return "", false
	}
	return string(s.messages[s.Line].Key), true
}

// HasMessages reports whether the block is of a topic.
func (s *Scanner) HasMessages() bool { return s.messages != nil }

// Locate names a line.
func (s *Scanner) Locate(line int64) string { return s.batch.Origin.At(s.position(line)) }

// SkipOtherTable counts a change of another source table as filtered.
func (s *Scanner) SkipOtherTable() {
	s.batch.Tally.OtherTables++
	s.filter()
}

// filter counts a record that is read and makes no row.
func (s *Scanner) filter() {
	s.batch.Tally.Read++
	s.batch.Tally.Filtered++
	s.left--
}

// TakeBlank reports whether the current line, which is blank, makes a row. Only a tombstone that deletes a row does.
func (s *Scanner) TakeBlank() bool {
	defer func() { s.Line++ }()
	if s.messages == nil {
		return false
	}
	m := &s.messages[s.Line]
	if m.Value != nil {
		return s.Accept("", s.Line, errors.New("it is empty"))
	}
	if !s.parts.Replays() {
		s.filter()
		return false
	}
	s.Clear()
	s.Begin()
	key := string(m.Key)
	bare := &key
	if m.Key == nil || !utf8.ValidString(key) || s.Scan(key) == nil {
		bare = nil
	} else if key != "" && key[0] == '"' {
		_ = json.Unmarshal(m.Key, bare) // A key that is not a JSON string is used as it is.
	}
	return s.Accept("", s.Line, s.parts.Delete(bare))
}

// EncodeMessages appends each row as a JSON object.
func (encode Encoder) EncodeMessages(values *column.Bytes, rows *flow.Rows) error {
	w := text.NewWriter(nil, nil)
	buffer := buffers.Get()
	defer buffers.Put(buffer)
	w.Buffer = (*buffer)[:0]
	encode(rows.Set, w, rows.Len)
	*buffer, values.Data = w.Buffer, slices.Grow(values.Data, len(w.Buffer))
	for line := range bytes.Lines(w.Buffer) {
		values.Append(value.View(line[:len(line)-1]))
	}
	return w.Err
}
