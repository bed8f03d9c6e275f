package lookup

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/change"
	"github.com/lookupgen/lookupgen/runtime/internal/exec"
)

// note is what a row of a change log keeps beside its record. It is zero unless the log is a topic.
type note struct {
	millis    int64
	partition int32
	// arrived is when the job read it, in seconds since 1970.
	arrived uint32
}

// isAfter reports whether a message counts as later than one of another partition.
func (n note) isAfter(other note) bool {
	return n.millis > other.millis || n.millis == other.millis && n.partition > other.partition
}

// truncate has when one was sent, and when its source made it.
type truncate struct{ millis, changed int64 }

// ends reports whether a change in another partition came before the truncate. If nothing tells, they are of one
// transaction, in which a table is emptied in order to fill it.
func (t truncate) ends(n note, record change.Record) bool {
	return t.millis > n.millis || t.millis == n.millis && t.changed > record.Changed
}

// history is what a log's changes so far say of rows that they do not name. It does not change.
type history struct {
	endings change.Endings
	// truncates has the last of each partition.
	truncates map[int32]truncate
	// partitions is how many a topic has.
	partitions int
}

// changeLog takes the pieces of a log in order, and completes each row with its record and its note.
type changeLog struct {
	log      change.Log
	progress map[int32]*change.Partition
	history
	// endsRows is set by a change that ends rows which it does not name.
	endsRows bool
}

// addChanges adds a piece of the log to the changes that wait for the next snapshot.
func (c *changing) addChanges(piece exec.Piece) error {
	split := piece.Split
	if marking, isMarking := split.(markingSplit); isMarking {
		split = marking.Split
	}
	rows, from := piece.Rows, 0
	if rows == nil {
		rows = new(flow.Rows)
	}
	for _, reject := range piece.Tally.Rejects {
		keyed := c.keyOfMessage(split, reject.Position)
		if keyed == nil {
			if err := c.bad.skip(reject.At, reject.Message); err != nil {
				return err
			}
			continue
		}
		to, _ := slices.BinarySearch(rows.Positions, reject.Position)
		if err := c.addRange(split, rows, from, to); err != nil {
			return err
		}
		from = to
		marked := &flow.Rows{Vectors: keyed, Len: 1, Positions: []int64{reject.Position}}
		marked.Origin.Prefix = prefixOf(reject.At)
		marked.Keys.Append(reject.Message)
		if err := c.addRange(split, marked, 0, 1); err != nil {
			return err
		}
	}
	err := c.addRange(split, rows, from, rows.Len)
	if piece.Rows != nil {
		piece.Rows.Release()
	}
	return err
}

// prefixOf returns the place of a message without its offset.
func prefixOf(at string) string { return strings.TrimRight(at, "0123456789") }

// addRange copies some rows. Their Keys, if they have any, say what is wrong with each.
func (c *changing) addRange(split flow.Split, rows *flow.Rows, from, to int) error {
	if from == to {
		return nil
	}
	records, notes := new(column.Bytes), new(column.Fixed[note])
	decoded := rows.Vectors[c.records].(*column.Bytes)
	arrived := uint32(time.Now().Unix())
	for row := from; row < to; row++ {
		n := note{arrived: arrived}
		if c.caps.Sent != nil {
			n.partition, n.millis = c.caps.Sent(split, rows.Positions[row])
		}
		record := change.Parse(decoded.At(row))
		if decoded.IsNull(row) { // It is a row of the table itself, as a scan gives it.
			record.Flags = change.Logged | change.Exact
		}
		isBad := rows.Keys.Len() > 0 && rows.Keys.At(row) != ""
		if isBad {
			record.Flags |= change.Logged
		}
		if err := c.place(&record, n); err != nil {
			return flow.BadRow(rows.Origin.At(rows.Positions[row]), err.Error())
		}
		if isBad {
			c.markBad(&record, rows.Origin.At(rows.Positions[row]), rows.Keys.At(row), c.keyOf(rows.Vectors, row))
		}
		records.Extend(record.Append(records.Data))
		notes.Append(n)
	}
	vectors := make([]column.Vector, len(rows.Vectors), len(rows.Vectors)+1)
	for i, vector := range rows.Vectors {
		vectors[i] = records
		if i != c.records {
			vectors[i] = vector.New()
			vectors[i].AppendRange(vector, from, to)
		}
	}
	return c.waiting.add(append(vectors, notes), rows.Origin.Prefix, rows.Positions[from:to])
}

// markBad makes a record that of a bad change.
func (s *scanned) markBad(record *change.Record, at, message, key string) {
	record.Kind, record.Unchanged, record.Fields = change.Bad, "", at+faultSeparator+message
	record.Flags = change.Logged
	if s.bad.marks() && s.bad.isLoading {
		s.bad.note(at, message, "")
	} else if s.bad.marks() {
		s.bad.note(at, message, "rows that ask for its key "+key+" are rejected until a good change of it comes")
	}
}

// faultSeparator is between the place of a bad change and what is wrong with it. No path and no topic's name has it.
const faultSeparator = "\x00"

// place notes where a change is in the log.
func (l *changeLog) place(record *change.Record, n note) error {
	if record.Kind == change.Truncate {
		truncates := map[int32]truncate{}
		maps.Copy(truncates, l.truncates)
		truncates[n.partition] = truncate{n.millis, record.Changed}
		l.truncates, l.endsRows = truncates, true
	}
	if !record.Is(change.Logged) || record.Is(change.Exact) { // Its source marks no snapshots.
		return nil
	}
	if l.progress[n.partition] == nil {
		l.progress[n.partition] = new(change.Partition)
	}
	return l.log.Follow(l.progress[n.partition], n.partition, record)
}

// sync brings the history up to date, and reports whether it has ended rows since the last call.
func (l *changeLog) sync(partitions int) (endsRows bool) {
	endings := l.log.Endings()
	endsRows = l.endsRows || !slices.Equal(endings, l.endings)
	l.endings, l.partitions, l.endsRows = endings, partitions, false
	return endsRows
}
