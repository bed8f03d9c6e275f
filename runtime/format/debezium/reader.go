package debezium

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/lookupgen/lookupgen/internal/connector"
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
	table   *schema.Table
	columns []*schema.Column
	// keys has the positions of the key's columns that come from a row's own fields.
	keys   []int
	images keyImages
	// ownTime is the position of the table's time column, if that column comes from the row's own fields. changes is
	// the position of the Change column. Either may be -1.
	ownTime, changes int
	// flags has for each column the position of its Unchanged column, or -1.
	flags []int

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
		envelope: newEnvelope(), before: text.NewRow(table.Read(), nil), table: table, images: newKeyImages(table),
	}
	for i, c := range r.columns {
		if isInKey(table, c) {
			r.keys = append(r.keys, i)
		}
		r.flags = append(r.flags, table.Position(func(flag *schema.Column) bool {
			return flag.Meta == schema.Unchanged && flag.Name == schema.UnchangedName(c.Name)
		}))
	}
	return r
}

// replays reports whether the log stands for a table. Otherwise it is the stream.
func (r *Reader) replays() bool { return r.changes >= 0 }

// isMirrored reports whether the log is the stream, and its deletes delete stored rows.
func (r *Reader) isMirrored() bool { return r.table.Identity != nil }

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
	if key, isKey := s.KeyToDelete(); isKey {
		line = r.envelope.deleteOf(key)
	}
	isChange, err := r.envelope.read(line)
	if err != nil {
		return s.Accept(line, s.Line, err)
	} else if !isChange {
		return false
	}
	isPicked := true
	if _, isKey := s.KeyToDelete(); !isKey { // which names no source
		isPicked, err = r.picker.picks(r.envelope.sourceName())
	}
	if isPicked {
		err = r.checkKeepsRows()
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

// checkKeepsRows refuses a change that ends rows which it does not name, unless the job can find those.
func (r *Reader) checkKeepsRows() error {
	e := r.envelope
	if e.op == "t" && !r.takesTruncates() {
		return errTruncate
	}
	if !r.isMirrored() {
		return nil
	}
	// The source's own time will not do, as a change that is made during a snapshot is sent after it.
	if sent, _ := e.millis(sentCell); sent > 0 {
		return change.NoteSendings(r.table, change.SendingOf(e.mark(), sent))
	}
	return nil
}

// takesTruncates reports whether the log is the latest state of a table that is live.
func (r *Reader) takesTruncates() bool {
	return r.replays() && r.table.Time == "" && (r.scanner.HasMessages() || connector.Follow.In(r.table.Settings))
}

// fillTruncate fills the cells of a row that has only its record.
func (r *Reader) fillTruncate() {
	s := &r.scanner
	s.Clear()
	s.Begin()
	for i := range r.columns {
		s.At(i).SetUnused()
	}
	s.At(r.changes).SetDecoded(string(change.Truncate))
	s.SetPartial()
}

// start fills the cells with the first row of a change.
func (r *Reader) start() error {
	e := r.envelope
	if err := r.schema.read(e.schemaText); err != nil {
		return err
	}
	switch {
	case e.op == "t":
		r.fillTruncate()
		return nil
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
	moves, err := r.moves()
	if err != nil || !moves {
		return err
	}
	r.moving = true
	return r.fillDelete()
}

// startDelete is start for a delete.
func (r *Reader) startDelete() error {
	if r.envelope.before == "" && r.envelope.isOfMongoDB() {
		return errNoDocumentBefore
	}
	if r.envelope.before == "" {
		return errNoKey
	}
	return r.fillDelete()
}

// fillDelete fills the cells from before. A delete that needs only its key, or that lacks a field, is left out of the
// counts of missing fields.
func (r *Reader) fillDelete() error {
	if err := r.fill(r.envelope.before, change.Delete); err != nil {
		return err
	}
	isPartial := r.replays() || r.isMirrored()
	for i, c := range r.columns {
		isAbsent, _ := text.Absent(r.scanner.At(i))
		isPartial = isPartial || isAbsent && c.Required()
	}
	if isPartial {
		r.scanner.SetPartial()
	}
	return nil
}

// fill sets the cells from one image of a row.
func (r *Reader) fill(image string, kind byte) error {
	s := &r.scanner
	if err := r.scan(image, kind); err != nil {
		return err
	}
	s.RestorePartition()
	record := r.describe(image, kind)
	// The stream keeps no rows that could confirm a key.
	if !r.replays() && !r.moving && record.Is(change.Doubtful) && r.hasValueOutsideKey(image) {
		return change.ErrFiller
	}
	r.unchanged, r.instants = r.unchanged[:0], r.instants[:0]
	for i := range r.columns {
		if err := r.fillCell(i, kind); err != nil {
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
func (r *Reader) fillCell(i int, kind byte) error {
	isDelete := kind == change.Delete
	c, cell, inKey := r.columns[i], r.scanner.At(i), slices.Contains(r.keys, i)
	isLeftOut := false
	if flag := r.flags[i]; flag >= 0 {
		isLeftOut = !isDelete && isPlaceholder(cell.Raw())
		r.scanner.At(flag).SetDecoded(strconv.FormatBool(isLeftOut))
	}
	switch {
	case c.Meta == schema.Operation:
		cell.SetDecoded(r.operation(kind))
	case c.Meta == schema.ChangeTime:
		r.setChangeTime(cell, c)
	case c.Meta != schema.Data:
	case isDelete && inKey && r.lacksKey(cell, c):
		return errNoKey
	case isDelete && i == r.ownTime && !inKey && !r.movesInStream(kind): // before has an older time, or filler
		return r.setDeleteTime(cell, c)
	case isLeftOut, isDelete && !inKey && (r.replays() || r.isMirrored() && isUnsent(cell)):
		cell.SetUnused()
	case !isPlaceholder(cell.Raw()):
		decoder{r.before, r.envelope.isDocument}.decode(cell, c, r.schema.of(c))
	case !r.replays():
		return fmt.Errorf("column %s holds the placeholder of an unchanged TOAST value, and the stream has no earlier "+
			"value to put in its place; set the source table's REPLICA IDENTITY to FULL, leave the column out, "+
			"or mirror the log by a merge, whose set keeps the stored value", c.Name)
	case inKey:
		return errors.New(change.NoEarlierValue(c))
	default:
		cell.SetUnused()
		r.unchanged = change.AppendUnchanged(r.unchanged, i)
	}
	return nil
}

// lacksKey reports whether a delete must have a value in a cell of its key, and has none.
func (r *Reader) lacksKey(cell *text.Cell, c *schema.Column) bool {
	if r.replays() {
		return cell.Raw() == ""
	}
	return cell.IsNull() && slices.Contains(r.table.Identity, c.Name) && !r.envelope.hasWholeBefore()
}

// isUnsent reports whether a delete has no value for a cell.
func isUnsent(cell *text.Cell) bool { return cell.IsNull() || isPlaceholder(cell.Raw()) }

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
