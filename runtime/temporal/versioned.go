package temporal

import (
	"context"

	"github.com/lookupgen/lookupgen/internal/fingerprint"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/change"
	"github.com/lookupgen/lookupgen/runtime/internal/intern"
	"github.com/lookupgen/lookupgen/runtime/internal/table"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
	"github.com/lookupgen/lookupgen/runtime/key"
	"github.com/lookupgen/lookupgen/runtime/lookup"
)

// Table is a Versioned of any columns.
type Table interface{ untyped() *versioned }

// Versioned is a table, whose columns are the generated struct T, that is read as a stream of versions.
type Versioned[T any] struct{ table *versioned }

// Versions returns the table that source holds. encode gives its key, and aliases are the joins to it.
func Versions[T any, P Rows[T]](source flow.Source, encode lookup.Encoder[T], aliases ...string) *Versioned[T] {
	keying := Keying[T]{Parts: fingerprint.DeclaredKey(source.Table()), Keys: encode}
	return VersionsBy[T, P](source, []Keying[T]{keying}, aliases...)
}

// Keying is one of the ways in which joins key a table.
type Keying[T any] struct {
	// Parts names the parts of the key. A checkpoint resumes only with the same.
	Parts string
	Keys  lookup.Encoder[T]
}

// VersionsBy is Versions for a table that declares no key, and is keyed by the equalities of its joins.
func VersionsBy[T any, P Rows[T]](source flow.Source, keyings []Keying[T], aliases ...string) *Versioned[T] {
	t := &versioned{feed: newFeed[T, P](), aliases: aliases}
	t.source = source
	t.definition = table.Definition{NewSet: t.newSet}
	for _, keying := range keyings {
		t.keyParts = append(t.keyParts, keying.Parts)
		t.definition.Keyings = append(t.definition.Keyings, func(rows column.Set, b *flow.Batch, keys *key.Batch) {
			keying.Keys(rows.(P), b, keys)
		})
	}
	t.newStages = func(rows column.Set, _ *flow.Batch) []flow.Stage {
		return []flow.Stage{t.definition.KeyStage(rows)}
	}
	return &Versioned[T]{t}
}

// DeleteWhen makes deletes of the versions that deleting appends to kept.
func (v *Versioned[T]) DeleteWhen(deleting Filter[T]) {
	v.table.definition.DeleteWhen = func(rows column.Set, b *flow.Batch, deleted []int32) []int32 {
		return deleting(any(rows).(*T), b, deleted)
	}
}

// AsOf returns one worker's finder of the version at each row's time.
func (v *Versioned[T]) AsOf(times lookup.RowTimes) lookup.Finder[T] {
	return lookup.AsOf[T](times, v.table.newSnapshotGetter())
}

func (v *Versioned[T]) untyped() *versioned { return v.table }

// versioned is a table that the join waits for: the feed of its changes, and the versions that they have made.
type versioned struct {
	*feed
	definition table.Definition
	// keyParts has the Parts of each keying.
	keyParts   []string
	aliases    []string
	versions   *table.Table
	unassigned unassignedKeys

	// tally is of the table's own rows.
	tally     flow.Tally
	hasWarned bool
	// wasChecked is set if a checkpoint has shown that the versions have the essential fields.
	wasChecked bool
}

// reset forgets every version.
func (t *versioned) reset(streamDigits int, storage table.Storage) {
	t.configure(streamDigits)
	t.definition.Schema = t.source.Table()
	storage.PackerOf = t.packerOf
	t.versions = table.New(t.definition, storage)
	t.unassigned.keys = new(intern.Strings)
}

// open opens the source, after reset.
func (t *versioned) open(ctx context.Context, options flow.Options) error {
	if options.Assignment != nil {
		assignment := *options.Assignment
		// The versions are read from their start, even if the same table is the group's stream.
		assignment.Table = ""
		options.Assignment = &assignment
		t.versions.Log.IsShared = setting.CoPartitioned.In(t.source.Table().Settings) &&
			len(assignment.Partitions) < assignment.TotalPartitions
	}
	reader, err := t.source.Open(ctx, options)
	if err == nil {
		t.reader = reader
	}
	return err
}

func (t *versioned) keysInWords() string { return fingerprint.Keyings(t.keyParts) }

// newSnapshotGetter returns the function by which one worker gets the versions that a batch of due rows carries.
func (t *versioned) newSnapshotGetter() func(context.Context, *flow.Batch, *key.Batch) (*table.Snapshot, error) {
	var check partitionCheck
	return func(_ context.Context, b *flow.Batch, keys *key.Batch) (*table.Snapshot, error) {
		return b.Snapshots[t.source].(*table.Snapshot), check.run(t, b, keys)
	}
}

// passedBy returns the latest time of a version that is not after a time of the stream.
func (t *versioned) passedBy(watermark int64) int64 {
	return ticks.Latest(watermark, t.streamDigits, t.clock.Digits(), false)
}

// markVersions checks an input's pending versions, and finds where they raise its watermark and where they must wait
// for the join's.
func (t *versioned) markVersions(in *input, warn func(string, ...any)) error {
	p := &in.pending
	if rejects := p.Tally.Rejects; len(rejects) > 0 && setting.OnBadRow.IsIn(t.source.Table().Settings) {
		warn("table %s: %s: %s; it is skipped, as are %d more of its batch",
			t.name(), rejects[0].At, rejects[0].Message, len(rejects)-1)
	} else if len(rejects) > 0 {
		return flow.BadRow(rejects[0].At, rejects[0].Message)
	}
	t.tally.Add(&p.Tally)
	if p.Rows == nil {
		return nil
	}
	records := t.versions.RecordsOf(p.Rows)
	greatest, watermark := in.Greatest, in.watermark()
	for row, at := range p.times {
		isSnapshot, isProvisional := classify(records, row)
		if isSnapshot || at < earliest(greatest, in.lateness) {
			p.stopAt(watermark)
		}
		if in.advance(greatest, at) > greatest && !isProvisional {
			greatest = at
			watermark = p.raise(p.endOfChange(row), watermark, in.watermarkAt(at))
		}
	}
	return nil
}

// classify tells what a row is, if the table is a change log and so has records. A provisional row does not move the
// watermark, as changes of earlier times may follow it.
func classify(records *column.Bytes, row int) (isSnapshot, isProvisional bool) {
	if records == nil {
		return false, false
	}
	record := change.Parse(records.At(row))
	return record.Kind == change.Snapshot, record.Is(change.Provisional)
}

// take applies a range of an input's pending versions, and counts the late ones. watermark and needed are the join's.
func (t *versioned) take(in *input, from, to int, watermark, needed int64, tally *flow.Tally) error {
	if from == to {
		return nil
	}
	p := &in.pending
	passed := t.passedBy(watermark)
	times, err := t.versions.Apply(table.Changes{
		Rows: p.Rows, From: from, To: to, Times: p.times,
		Partition: &in.Partition, PartitionNumber: in.partition.Number,
	}, t.passedBy(needed))
	if err != nil {
		return err
	}
	records := t.versions.RecordsOf(p.Rows)
	var late int64
	for n, at := range times {
		if at != ticks.Beginning && (at < earliest(in.Greatest, in.lateness) || at <= passed) {
			late++
		}
		if _, isProvisional := classify(records, from+n); !isProvisional {
			in.Greatest = in.advance(in.Greatest, at)
		}
	}
	for _, alias := range t.aliases {
		tally.Join(alias).AsOf().LateVersions += late
	}
	return nil
}

// checkFields fails if no version so far has had a field that the job cannot do without.
func (t *versioned) checkFields() error {
	if t.wasChecked {
		return nil
	}
	return t.tally.CheckEssential(t.source.Table())
}

// warnOfAbsent warns of the fields that no version so far has had, unless it has done so before.
func (t *versioned) warnOfAbsent(warn func(string, ...any)) {
	if !t.hasWarned {
		t.hasWarned = t.tally.WarnOfAbsent(t.name(), warn)
	}
}
