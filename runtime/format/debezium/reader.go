package debezium

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/lookupgen/lookupgen/runtime/format/internal/lines"
	"github.com/lookupgen/lookupgen/runtime/internal/change"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// Reader gives a generated decoder the rows of one batch.
type Reader struct {
	scanner lines.Scanner
	hasCR   bool
	picker  picker
	columns []*schema.Column
	// keys has the positions of the key's columns that come from a row's own fields.
	keys []int
	// ownTime is the position of the table's time column, if that column comes from the row's own fields. changes is
	// the position of the Change column. Either may be -1.
	ownTime, changes int

	envelope *envelope
	schema   rowSchema
	before   *text.Row
	// moving is set between the delete of a changed key and the row of the new key.
	moving bool
	// These hold the text of the current row's cells.
	unchanged, record, instants []byte
}

func newReader(table *schema.Table, hasCR bool) *Reader {
	r := &Reader{
		hasCR: hasCR, picker: newPicker(table), columns: table.Read(), changes: change.Position(table),
		ownTime:  table.Position(func(c *schema.Column) bool { return c.Name == table.Time && c.Meta == schema.Data }),
		envelope: newEnvelope(), before: text.NewRow(table.Read(), nil),
	}
	for i, c := range r.columns {
		if c.Meta == schema.Data && slices.Contains(table.Key, c.Name) {
			r.keys = append(r.keys, i)
		}
	}
	return r
}

// replays reports whether the log stands for a table. Otherwise it is the stream.
func (r *Reader) replays() bool { return r.changes >= 0 }

// Cell returns the row's next cell.
func (r *Reader) Cell() *text.Cell { return r.scanner.Cell() }

// Next moves to the next row, and reports false at the end of the batch.
func (r *Reader) Next() bool {
	s := &r.scanner
	for s.More() || r.moving {
		if r.moving {
			r.moving = false
			s.AcceptAgain()
			s.Line--
			_ = r.fill(r.envelope.after, change.Moved) // it has been scanned once already
			s.Line++
			return true
		}
		isRow := r.take(s.TakeLine(r.hasCR))
		s.Line++
		if isRow {
			return true
		}
		r.moving = false
	}
	return false
}

var (
	errTruncate = errors.New(
		"the table was truncated, which a change log cannot replay; start the log again from a snapshot")
	errNoKey = errors.New("this delete does not say which row it deletes; set the source table's REPLICA IDENTITY " +
		"to FULL, or give it a primary key that is this table's key")
)

// take reads the current line, and reports whether the cells have a row of it.
func (r *Reader) take(line string) bool {
	s := &r.scanner
	isChange, err := r.envelope.read(line)
	if err != nil {
		return s.Accept(line, s.Line, err)
	} else if !isChange {
		return false
	}
	isPicked, err := r.picker.picks(r.envelope.sourceName())
	if isPicked && r.envelope.op == "t" {
		err = errTruncate
	}
	switch {
	case err != nil:
		s.Stop(fmt.Errorf("%s: %w", s.Locate(s.Line), err))
		return false
	case !isPicked:
		s.SkipOtherTable()
		return false
	}
	return s.Accept(line, s.Line, r.start())
}

// start fills the cells with the first row of a change.
func (r *Reader) start() error {
	e := r.envelope
	if err := r.schema.read(e.schemaText); err != nil {
		return err
	}
	switch {
	case e.op == "d":
		return r.startDelete()
	case e.after == "" && e.isOfMongoDB():
		return errNoDocumentAfter
	case e.after == "":
		return fmt.Errorf("its op is %s, and it has no after", e.op)
	case e.mark() != change.NoMark:
		return r.fill(e.after, change.Snapshot)
	}
	if err := r.fill(e.after, change.Version); err != nil {
		return err
	}
	r.moving = r.replays() && r.keyChanged()
	if r.moving {
		return r.fill(e.before, change.Delete)
	}
	return nil
}

// startDelete is start for a delete. A delete that is replayed, or that lacks a field, is left out of the counts of
// missing fields.
func (r *Reader) startDelete() error {
	if r.envelope.before == "" && r.envelope.isOfMongoDB() {
		return errNoDocumentBefore
	}
	if r.envelope.before == "" {
		return errNoKey
	}
	if err := r.fill(r.envelope.before, change.Delete); err != nil {
		return err
	}
	isPartial := r.replays()
	for i, c := range r.columns {
		isAbsent, _ := text.Absent(r.scanner.At(i))
		isPartial = isPartial || isAbsent && c.Required()
	}
	if isPartial {
		r.scanner.SetPartial()
	}
	return nil
}

// keyChanged compares the text of the key in the before image, if there is one, with the key in the after image.
func (r *Reader) keyChanged() bool {
	if r.envelope.before == "" {
		return false
	}
	keyOf := func(image string) (parts []string) {
		r.before.Clear()
		r.before.Begin()
		_ = r.before.Scan(image) // if it is no object it has no key
		for _, i := range r.keys {
			parts = append(parts, r.before.At(i).Raw())
		}
		return parts
	}
	old := keyOf(r.envelope.before)
	return !slices.Contains(old, "") && !slices.Equal(old, keyOf(r.envelope.after))
}

// fill sets the cells from one image of a row.
func (r *Reader) fill(image string, kind byte) error {
	s := &r.scanner
	s.Clear()
	s.Begin()
	if err := s.Scan(image); err != nil {
		return err
	}
	s.RestorePartition()
	record := r.describe(image, kind)
	// The stream keeps no rows that could confirm a key.
	if !r.replays() && record.Is(change.Doubtful) && r.hasValueOutsideKey(image) {
		return change.ErrFiller
	}
	r.unchanged, r.instants = r.unchanged[:0], r.instants[:0]
	for i := range r.columns {
		if err := r.fillCell(i, kind == change.Delete); err != nil {
			return err
		}
	}
	if r.replays() {
		record.Unchanged = value.View(r.unchanged)
		r.record = record.Append(r.record[:0])
		s.At(r.changes).SetDecoded(value.View(r.record))
	}
	return nil
}

// describe returns the record of the row that was just scanned, without its unchanged values.
func (r *Reader) describe(image string, kind byte) change.Record {
	record := change.Record{Kind: kind, Flags: change.Logged}
	record.Changed, record.Sent = r.envelope.times()
	isDelete := kind == change.Delete
	if kind == change.Snapshot {
		record.Mark = r.envelope.mark()
	}
	// These times cannot be compared with the others. A snapshot's row has the connector's clock or an old time. A
	// delete has the source's clock, while the other rows have their own time column.
	if kind == change.Snapshot || isDelete && r.ownTime >= 0 {
		record.Flags |= change.Provisional
	}
	if isDelete && r.moving {
		record.Flags |= change.OldKey
	}
	if (isDelete || r.replays()) && r.keyLooksLikeFiller() {
		fields, isDoubtful := r.digestFields(image, isDelete)
		record.Fields = value.View(fields)
		if isDoubtful {
			record.Flags |= change.Doubtful
		}
	}
	return record
}

// fillCell prepares one column's cell for the decoder. The cell starts with the image's value.
func (r *Reader) fillCell(i int, isDelete bool) error {
	c, cell, inKey := r.columns[i], r.scanner.At(i), slices.Contains(r.keys, i)
	switch {
	case c.Meta == schema.Operation:
		cell.SetDecoded(r.envelope.op)
	case c.Meta == schema.ChangeTime:
		r.setChangeTime(cell, c)
	case c.Meta != schema.Data:
	case isDelete && r.replays() && inKey && cell.Raw() == "":
		return errNoKey
	case isDelete && i == r.ownTime && !inKey: // before has the time of the last version, or filler
		return r.setDeleteTime(cell, c)
	case isDelete && r.replays() && !inKey:
		cell.SetUnused()
	case !isPlaceholder(cell.Raw()):
		decoder{r.before, r.envelope.isDocument}.decode(cell, c, r.schema.of(c))
	case !r.replays() || inKey:
		return errors.New(change.NoEarlierValue(c))
	default:
		cell.SetUnused()
		r.unchanged = change.AppendUnchanged(r.unchanged, i)
	}
	return nil
}

func (r *Reader) setChangeTime(cell *text.Cell, c *schema.Column) {
	millis, isKnown := r.envelope.millis(changedCell)
	switch {
	case !isKnown:
		cell.SetBare("")
	case c.Type.IsInteger():
		r.setInstant(cell, strconv.AppendInt(r.instants, millis, 10))
	default:
		r.setInstant(cell, value.AppendTimestamp(r.instants, millis, 3))
	}
}

// setDeleteTime sets a cell to source.ts_ms, rounded down to what its column holds.
func (r *Reader) setDeleteTime(cell *text.Cell, c *schema.Column) error {
	millis, isKnown := r.envelope.millis(changedCell)
	if !isKnown {
		return errors.New(change.NoDeleteTime)
	}
	if c.Type.Kind == schema.Date {
		days := value.MomentOf(millis, 3).Seconds / (24 * 60 * 60)
		r.setInstant(cell, value.AppendDate(r.instants, int32(days)))
		return nil
	}
	digits := min(c.Type.Precision, 3)
	at := ticks.Latest(millis, 3, digits, false)
	if c.Type.Kind == schema.Timestamptz {
		r.setInstant(cell, value.AppendInstant(r.instants, at, digits))
	} else {
		r.setInstant(cell, value.AppendTimestamp(r.instants, at, digits))
	}
	return nil
}

// setInstant sets a cell to what has been appended to the row's instants.
func (r *Reader) setInstant(cell *text.Cell, grown []byte) {
	cell.SetDecoded(value.View(grown[len(r.instants):]))
	r.instants = grown
}
