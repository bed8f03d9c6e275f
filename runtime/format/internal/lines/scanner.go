package lines

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/lookupgen/lookupgen/runtime/internal/linepos"

	"github.com/lookupgen/lookupgen/internal/linebreak"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/format/internal/message"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// Scanner tracks the lines, the limits and the rejects while a format reads a block.
type Scanner struct {
	*text.Row
	// Rest is the text not yet read, and Line the number of its first line.
	Rest string
	Line int64
	// Run is nil before NextRun.
	Run *text.Run
	// IsText, unless it is nil, accepts a record that is not UTF-8.
	IsText func() bool

	block     string
	batch     *flow.Batch
	left      int64
	checked   bool // the whole block is known to be UTF-8
	isRegular bool // its records may be cut straight into a run
	pending   bool // the last row is with the generated decoder
	fixed     []fixedCell
	digits    []byte
	stopped   error
	// messages and parts are nil for a block of a file.
	messages []format.Message
	parts    *message.Cells
	areKeys  bool
	// records is nil while each line is one. Otherwise Rest is in joined, and Line counts records, from firstRecord.
	records     []Record
	firstRecord int64
	joined      *[]byte
	originals   *originals
	isJSON      bool
}

// fixedCell is a cell that the file's name or folder fills, or the line's number.
type fixedCell struct {
	cell   *text.Cell
	text   *string
	isLine bool
	// overridesRecord is set if this value overrides a field of the record.
	overridesRecord bool
}

// Start prepares to read up to limit records of a block into b. record returns the record that its text starts with.
func (s *Scanner) Start(
	block *Block, object format.Object, table *schema.Table, b *flow.Batch, limit int64, record func(string) string,
) {
	columns := table.Read()
	*s = Scanner{
		Row: text.NewRow(columns, table.Settings), Rest: block.Text, Line: block.Line,
		block: block.Text, batch: b, left: limit, checked: utf8.ValidString(block.Text),
	}
	s.HasMarkSettings, s.IsTranscoded = true, block.isTranscoded
	s.isRegular = s.checked
	if block.Messages != nil {
		s.startMessages(block, table)
		return
	}
	name := object.Name()
	for i, column := range columns {
		if column.Meta == schema.FileName || column.Meta == schema.LineNumber {
			s.fixed = append(s.fixed, fixedCell{s.At(i), &name, column.Meta == schema.LineNumber, false})
		} else if folder, found := format.FolderValue(object, column); found {
			s.fixed = append(s.fixed, fixedCell{
				cell: s.At(i), text: folder, overridesRecord: format.IsPartition(object, column),
			})
		}
	}
	s.isRegular = s.isRegular && s.fixed == nil
	s.IsOwn, s.isJSON, s.originals = object.IsOwn(), block.isJSON, &originals{block: block, record: record}
	b.Origin = flow.Origin{Prefix: name + ":", Lasts: true, Text: s.originals.text}
	if block.framed != nil {
		s.readRecords(*block.framed)
		s.block = s.Rest
		s.isRegular = s.isRegular && strings.IndexByte(s.Rest, '\r') < 0 &&
			strings.Count(s.Rest, "\n") == len(s.records)
	}
}

// FillWithNull makes a cell NULL in every row. It follows Start.
func (s *Scanner) FillWithNull(cell int) {
	s.fixed = append(s.fixed, fixedCell{cell: s.At(cell)})
	s.isRegular = false
}

// readRecords replaces the rest of the block with these records, and counts each as one line even if it contains line
// breaks.
func (s *Scanner) readRecords(records []Record) {
	s.joined = buffers.Get()
	joined := (*s.joined)[:0]
	for _, r := range records {
		joined = append(append(joined, s.block[r.From:r.To]...), '\n')
	}
	*s.joined, s.Rest = joined, value.View(joined)
	s.records, s.firstRecord = records, s.Line
	s.originals.setRecords(records)
}

// Batches calls decode and then emit for each batch of the block.
func (s *Scanner) Batches(decode func(), emit func() error) error {
	for s.Rest != "" && s.left > 0 {
		s.batch.Reset()
		decode()
		// Each batch has its own count, as a commit may come in the middle of a block.
		s.CountFields(s.batch.Len, &s.batch.Tally)
		if err := emit(); err != nil {
			return err
		}
	}
	if s.Run != nil {
		spareRuns.Put(s.Run)
	}
	if s.joined != nil {
		buffers.Put(s.joined)
	}
	return s.stopped
}

// Stop ends the file with an error, after the rows so far.
func (s *Scanner) Stop(err error) { s.stopped, s.Rest = err, "" }

// More settles the row that was just decoded, and reports whether the batch takes another record.
func (s *Scanner) More() bool {
	if s.pending && s.Err() != nil {
		s.batch.Reject(s.batch.Len-1, flow.Malformed, s.Err())
	}
	s.pending = false
	return s.Rest != "" && s.left > 0 && s.batch.Len < s.batch.MaxRows
}

// Begin starts the record on the current line, and fills the cells that do not come from it.
func (s *Scanner) Begin() {
	s.Row.Begin()
	s.fill(false)
	if s.parts != nil {
		s.parts.Fill(int(s.Line))
	}
}

// RestorePartition fills the cells of a dataset's partition again, after a record that may have set them.
func (s *Scanner) RestorePartition() { s.fill(true) }

func (s *Scanner) fill(onlyOverriding bool) {
	for _, fixed := range s.fixed {
		switch {
		case onlyOverriding && !fixed.overridesRecord:
		case fixed.isLine:
			line, _ := linepos.Split(s.position(s.Line))
			s.digits = strconv.AppendInt(s.digits[:0], line, 10)
			fixed.cell.SetDecoded(value.View(s.digits))
		default:
			fixed.cell.SetFolder(fixed.text)
		}
	}
}

// encodingFault returns the error for a record with bytes that are not valid in its encoding.
func (s *Scanner) encodingFault(record string) error {
	switch {
	case s.IsTranscoded:
		return errors.New("it has bytes that are no character in the file's encoding; " +
			"the file is damaged or cut short, or is in another encoding")
	case s.messages != nil:
		return errors.New("it has bytes that are not UTF-8")
	case !s.isJSON && strings.Contains(record, "\t") && strings.Contains(record, `\`):
		return errors.New("it has bytes that are not UTF-8; set encoding, for example to windows-1252, " +
			"or if MySQL exported binary values, set dialect to mysql")
	}
	return errors.New("it has bytes that are not UTF-8; set encoding, for example to windows-1252")
}

// Accept counts a record that started on line. It adds it to the batch, or if it has a fault, to the rejects.
func (s *Scanner) Accept(record string, line int64, fault error) bool {
	s.left--
	s.batch.Tally.Read++
	if !s.checked && !utf8.ValidString(record) && (s.IsText == nil || s.IsTranscoded || !s.IsText()) {
		fault = s.encodingFault(record)
	}
	if fault != nil && s.isJSON && !s.IsTranscoded && strings.Contains(record, "\x00\"\x00") {
		fault = errors.New("it seems to be UTF-16; set encoding to utf-16le or utf-16be")
	}
	if fault != nil {
		s.batch.RejectUnread(s.position(line), fault)
		return false
	}
	s.batch.Positions = append(s.batch.Positions, s.position(line))
	s.batch.Len++
	s.pending = true
	return true
}

// AcceptAgain adds to the batch a second row of the record that was last accepted.
func (s *Scanner) AcceptAgain() {
	s.batch.Positions = append(s.batch.Positions, s.batch.Positions[s.batch.Len-1])
	s.batch.Len++
	s.pending = true
}

// TakeLine cuts the next line, or record, of JSON from Rest. hasCR says whether its block has any carriage return.
func (s *Scanner) TakeLine(hasCR bool) (line string) {
	switch {
	case s.messages != nil:
		line = s.Rest[:len(s.messages[s.Line].Value)]
	case s.records != nil:
		record := s.records[s.Line-s.firstRecord]
		line = s.Rest[:record.To-record.From]
	default:
		line = firstLine(s.Rest, hasCR)
		if objectsOf(line) != nil {
			s.isRegular = false // The run refers to the block's original text.
			s.readRecords(recordsOfLines(s.block, len(s.block)-len(s.Rest), s.Line))
			return s.TakeLine(hasCR)
		}
	}
	s.Rest = s.Rest[linebreak.After(s.Rest, len(line)):]
	return line
}
