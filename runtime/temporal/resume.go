package temporal

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/lookupgen/lookupgen/internal/fingerprint"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/change"
	"github.com/lookupgen/lookupgen/runtime/internal/checkpoint"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/sorter"
	"github.com/lookupgen/lookupgen/runtime/internal/state"
	"github.com/lookupgen/lookupgen/runtime/internal/table"
)

// formatVersion rises with any change to the token, or to how keys or rows are encoded.
// Version 2 added a waiting row's text, and what is known of a change log's snapshots and of each of its rows. Each may
// be missing, so version 1 is read as it is. Version 3 added Due, which in the earlier ones is the watermark,
// and Left.
const formatVersion = 3

type token struct {
	Version   int                   `json:"version"`
	Watermark int64                 `json:"watermark"`
	Due       int64                 `json:"due"`
	Reach     int64                 `json:"reach,omitempty"`
	Arrived   int64                 `json:"arrived"`
	Left      int64                 `json:"left,omitempty"`
	Stream    inputToken            `json:"stream"`
	Tables    map[string]inputToken `json:"tables"`
	Journal   *state.Journal        `json:"journal"`
}

type inputToken struct {
	progress
	// Partitions replaces the progress for a topic.
	Partitions map[int32]*progress `json:"partitions,omitempty"`
	// Fingerprint is what the entries depend on: the key, the time and the columns.
	Fingerprint []string        `json:"fingerprint"`
	Place       json.RawMessage `json:"place,omitempty"`
	Log         change.Log      `json:"log,omitzero"`
}

func (f *feed) token(keys string) inputToken {
	if f.isPartitioned() {
		return inputToken{Partitions: f.progress, Fingerprint: fingerprint.Table(f.source.Table(), keys)}
	}
	return inputToken{progress: *f.progressOf(whole), Fingerprint: fingerprint.Table(f.source.Table(), keys)}
}

func (f *feed) resume(saved inputToken) {
	if f.isPartitioned() {
		maps.Copy(f.progress, saved.Partitions)
	} else {
		f.progress[whole] = &saved.progress
	}
}

func (j *Join) check(saved *token) error {
	if saved.Version > formatVersion {
		return disk.TooNew("its state has", saved.Version, formatVersion)
	}
	stream := fingerprint.Table(j.stream.source.Table(), j.orderInWords())
	found := fingerprint.Differences("the stream", saved.Stream.Fingerprint, stream)
	var names []string
	for _, t := range j.tables {
		names = append(names, t.name())
		if saved.Tables[t.name()].Fingerprint != nil {
			found = append(found,
				fingerprint.Differences(t.name(), saved.Tables[t.name()].Fingerprint,
					fingerprint.Table(t.source.Table(), t.keysInWords()))...)
		}
	}
	savedNames := slices.Sorted(maps.Keys(saved.Tables))
	found = append(found, fingerprint.Differences("the versioned tables", savedNames, names)...)
	if found != nil {
		return fmt.Errorf("its state does not fit this spec, and is left as it is:\n  %s\n"+
			"Go back to the earlier spec, or start again with a new checkpoint and output",
			strings.Join(found, "\n  "))
	}
	return nil
}

// Resume implements flow.Resumable.
func (j *Join) Resume(from *checkpoint.Checkpoint, name string, encoded []byte) error {
	j.journal = state.NewJournal(from, name)
	saved := token{Watermark: j.watermark, Journal: j.journal}
	if encoded != nil {
		unread := json.Unmarshal(encoded, &saved)
		if err := cmp.Or(j.check(&saved), unread); err != nil {
			return err
		}
		j.stream.resume(saved.Stream)
	}
	j.watermark, j.due = saved.Watermark, saved.Due
	if saved.Version < 3 {
		j.due = saved.Watermark
	}
	j.extendReach(saved.Reach)
	j.queue.arrived, j.left = saved.Arrived, saved.Left
	j.spill.Folder, j.queue.shelf.folder = from.Path("checkpoint.spill"), from.Folder
	err := os.RemoveAll(j.spill.Folder)
	for _, t := range j.tables {
		if encoded != nil {
			t.resume(saved.Tables[t.name()])
			t.versions.Log = saved.Tables[t.name()].Log
		}
		if encoded != nil && saved.Version == 1 {
			t.versions.Log.Oldest = 1 // its rows have no time of sending, and are older than any snapshot to come
		}
		if err == nil {
			err = t.reader.Caps().Resumable.Resume(from, fmt.Sprintf("table-%016x", xxh3.HashString(t.name())),
				saved.Tables[t.name()].Place)
		}
	}
	if err == nil {
		err = j.restore(from)
	}
	for _, t := range j.tables {
		t.versions.JournalTo(j.journal.Add)
	}
	j.queue.unrecorded = map[*chunk]bool{}
	if err == nil {
		err = j.recoverCheckpoint()
	}
	j.show(nil)
	return err
}

// restore replays the journal. Its rows are sorted back into the order of their arrival, and then queued as they first
// were.
func (j *Join) restore(from *checkpoint.Checkpoint) error {
	const entriesAtOnce = 1024
	order := sorter.New(j.options, from.Folder)
	defer order.Close()
	rows, count := j.queue.pool.Get(), 0
	err := j.journal.Replay(func(k, v []byte) error {
		if !j.isEntryKey(k) || !decodes(func() { j.restoreEntry(rows, k, v) }) {
			return j.journal.Damaged()
		}
		count++
		if count%entriesAtOnce > 0 {
			return nil
		}
		full := rows
		rows = j.queue.pool.Get()
		return cmp.Or(order.Add(full), j.pruneAndSpill())
	})
	if err == nil { // or else the last row may be partly there
		err = order.Add(rows)
	}
	if err != nil {
		return err
	}
	return order.Drain(context.Background(), func(sorted *flow.Rows) error {
		j.requeue(sorted)
		return j.pruneAndSpill()
	})
}

func (j *Join) isEntryKey(k []byte) bool {
	if len(k) > 0 && k[0] == rowsPrefix {
		return len(k) == arrivalAt+arrivalBytes
	}
	return table.IsEntryKey(k) && int(k[0]) < len(j.tables)
}

// restoreEntry adds a version to its table, or a row that still waits to rows.
func (j *Join) restoreEntry(rows *flow.Rows, k, v []byte) {
	if k[0] != rowsPrefix {
		t := j.tables[k[0]]
		t.versions.Restore(k, v)
		t.wasChecked = true
	} else if timeAt(k[1:]) > j.due && !j.hasLeft(timeAt(k[arrivalAt:])) {
		j.queue.appendEntry(rows, 0, k, v)
	}
}

// hasLeft reports whether a quiet stream has let out the row that is queued with an arrival.
func (j *Join) hasLeft(arrival int64) bool {
	if j.keepsOrder {
		arrival /= 2
	}
	return arrival < j.left
}

// decodes reports false if a stored row is cut short. Unpacking panics then, as it checks nothing for the rows that
// never left the process.
func decodes(unpack func()) (isWhole bool) {
	defer func() { isWhole = recover() == nil }()
	unpack()
	return true
}

// requeue makes a chunk of the rows that came from each file or partition.
func (j *Join) requeue(sorted *flow.Rows) {
	defer sorted.Release()
	byPrefix := map[string][]int32{}
	for row := range int32(sorted.Len) {
		at, _ := sortedOrigin(sorted, row)
		byPrefix[at.Prefix] = append(byPrefix[at.Prefix], row)
	}
	for prefix, rows := range byPrefix {
		b := &batch{rows: j.queue.copyRows(sorted, rows), prefix: strings.Clone(prefix)}
		for _, row := range rows {
			at, source := sortedOrigin(sorted, row)
			b.times = append(b.times, sortedTime(sorted, row))
			b.arrivals = append(b.arrivals, sortedArrival(sorted, row))
			b.rows.Positions = append(b.rows.Positions, at.Position)
			b.rows.Keys.Append(source)
		}
		j.queue.add(&chunk{batch: b, left: counting(len(rows))})
	}
}

// Save implements flow.Resumable.
func (j *Join) Save() (_ any, err error) {
	saved := token{
		Version: formatVersion, Watermark: j.watermark, Due: j.due, Arrived: j.queue.arrived, Journal: j.journal,
		Tables: map[string]inputToken{},
		Stream: j.stream.token(j.orderInWords()), Reach: j.reach, Left: j.left,
	}
	alive := j.queue.rows
	for _, t := range j.tables {
		alive += int64(t.versions.Count())
		place, err := t.reader.Caps().Resumable.Save()
		kept := t.token(t.keysInWords())
		kept.Log = t.versions.Log
		if err == nil {
			kept.Place, err = json.Marshal(place)
		}
		if err != nil {
			return nil, err
		}
		saved.Tables[t.name()] = kept
	}
	const fewEntries = 64
	if j.journal.Entries > 2*alive+fewEntries || j.isJournalStale {
		err = j.rewriteJournal()
	} else {
		err = j.journalNewRows()
	}
	if err == nil {
		err = j.journal.Flush()
	}
	return saved, err
}

// journalNewRows adds to the journal the rows that still wait and are not in it. Versions are added as they come.
func (j *Join) journalNewRows() error {
	byArrival := func(a, b *chunk) int { return cmp.Compare(a.start, b.start) }
	for _, c := range slices.SortedFunc(maps.Keys(j.queue.unrecorded), byArrival) {
		if err := j.queue.chunkEntries(c, j.journal.Add); err != nil {
			return err
		}
	}
	clear(j.queue.unrecorded)
	return nil
}

// rewriteJournal starts a new file with only what is alive.
func (j *Join) rewriteJournal() error {
	j.journal.StartGeneration()
	j.isJournalStale = false
	clear(j.queue.unrecorded)
	if err := j.queue.entries(j.journal.Add); err != nil {
		return err
	}
	for _, t := range j.tables {
		if err := t.versions.Prune(t.passedBy(j.needed())); err != nil {
			return err
		}
		if err := t.versions.Entries(j.journal.Add); err != nil {
			return err
		}
	}
	return nil
}

// Committed implements job.Operator.
func (j *Join) Committed() {
	if j.journal != nil {
		j.journal.Committed()
	}
}
