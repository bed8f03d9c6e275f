// Package change describes the rows of a change log. Each has a hidden column with a Record, which says what the row
// does to its table. Formats write the records, and package table replays them.
package change

import (
	"encoding/binary"
	"fmt"
	"iter"
	"strconv"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/schema"
)

// The kinds of row. Each is the first byte of an encoded Record, and by itself a whole one.
const (
	Version  = 'v'
	Snapshot = 's'
	Delete   = 'd'
	// Moved is a version that follows the Delete of its old key.
	Moved = 'm'
	// Truncate ends every row before it. It and Bad occur only in a table that is followed, and are never stored.
	Truncate = 't'
	// Bad stands for a message that has only a key. Its Fields say what was wrong with it.
	Bad = 'b'
)

// Mark is the place of a Snapshot row in its snapshot.
type Mark uint8

// The marks. Checkpoints store their numbers.
const (
	// NoMark is the mark of a change.
	NoMark Mark = iota
	// Unmarked rows may be of a whole snapshot or of an incremental one.
	Unmarked
	Incremental
	// First, Middle and Last are the rows of a whole snapshot.
	First
	Middle
	Last
)

// Flags are the facts about a row that take one bit each. Checkpoints store them.
type Flags uint8

// The flags.
const (
	// Logged is set if the record has more than its Kind and Unchanged. Tombstones and the records in old checkpoints
	// have no more.
	Logged Flags = 1 << iota
	// Doubtful is set for a Delete whose key may be filler.
	Doubtful
	// OldKey is set for the Delete that comes before a Moved row.
	OldKey
	// Provisional is set for a row whose time does not order it among the changes of its key, so that any later change
	// ends it.
	Provisional
	// Echo is set for a copy of a change that only covers a later provisional version, and is no version of its
	// own. Its time column has the time of the change.
	Echo
	// Exact is set for a change of a table whose own rows are told apart by more than their key. A new row then must
	// not have the key of another, and a delete must have one. It is never stored.
	Exact
)

// Record is what a row of a change log does.
type Record struct {
	Kind byte
	// Unchanged lists the vectors whose values the log left out, as AppendUnchanged writes them.
	Unchanged string
	Flags     Flags
	Mark      Mark
	// Changed is when the source made the change and Sent when the connector sent it, in milliseconds, or 0 if that is
	// not known.
	Changed, Sent int64
	// Fields has digests of the row's fields, as AppendField writes them, if its key looks like filler.
	Fields string

	// Partition and Snapshots are set by Log.Follow. Snapshots counts those that the partition had begun after its
	// first.
	Partition int32
	Snapshots int64
}

// Is reports whether a flag is set.
func (r *Record) Is(flag Flags) bool { return r.Flags&flag != 0 }

// Append appends the record's encoding.
func (r *Record) Append(dst []byte) []byte {
	dst = append(dst, r.Kind)
	dst = append(dst, r.Unchanged...)
	if !r.Is(Logged) {
		return dst
	}
	dst = append(dst, 0, byte(r.Flags), byte(r.Mark))
	for _, number := range [...]int64{r.Changed, r.Sent - r.Changed, int64(r.Partition), r.Snapshots} {
		dst = binary.AppendVarint(dst, number)
	}
	return append(dst, r.Fields...)
}

// Parse returns the record of an encoding, whose memory it shares. It reads a damaged one as far as it can.
func Parse(encoded string) Record {
	if encoded == "" {
		return Record{Kind: Version}
	}
	unchanged, rest, _ := strings.Cut(encoded[1:], "\x00")
	r := Record{Kind: encoded[0], Unchanged: unchanged}
	if len(rest) < 2 {
		if r.Kind == Snapshot {
			r.Flags = Provisional
		}
		return r
	}
	r.Flags, r.Mark = Flags(rest[0]), Mark(rest[1])
	rest = rest[2:]
	var numbers [4]int64
	for i := range numbers {
		number, length := binary.Varint([]byte(rest[:min(len(rest), binary.MaxVarintLen64)]))
		numbers[i] = number
		rest = rest[max(length, 0):]
	}
	r.Changed, r.Sent = numbers[0], numbers[0]+numbers[1]
	r.Partition, r.Snapshots = int32(numbers[2]), numbers[3]
	r.Fields = rest
	return r
}

// Position returns the position of a table's vector of records, or -1 if the table is no change log.
func Position(table *schema.Table) int {
	return table.Position(func(c *schema.Column) bool { return c.Meta == schema.Change })
}

// AppendUnchanged adds a vector that keeps its earlier value.
func AppendUnchanged(unchanged []byte, position int) []byte {
	return strconv.AppendInt(append(unchanged, ' '), int64(position), 10)
}

// UnchangedVectors yields the positions of the vectors that keep their earlier values.
func (r *Record) UnchangedVectors() iter.Seq[int] {
	return func(yield func(int) bool) {
		for field := range strings.FieldsSeq(r.Unchanged) {
			position, _ := strconv.Atoi(field) // AppendUnchanged wrote it
			if !yield(position) {
				return
			}
		}
	}
}

// NoEarlierValue returns the message for a value that the log left out and never had.
func NoEarlierValue(c *schema.Column) string {
	return fmt.Sprintf("column %s holds the placeholder of an unchanged TOAST value, "+
		"and there is no earlier value to keep; "+
		"set the source table's REPLICA IDENTITY to FULL, or unless this change is of a primary key, "+
		"start the log with a snapshot", c.Name)
}

// NoTime is the message for a version whose time is NULL.
const NoTime = "its time is NULL, so it is not known from when it holds"

// NoDeleteTime is the message for a delete whose time is not known.
const NoDeleteTime = "this delete has no source.ts_ms, the change_time, so it is not known when the row was deleted"
