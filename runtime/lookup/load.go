package lookup

import (
	"context"
	"io"
	"time"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/arena"
	"github.com/lookupgen/lookupgen/runtime/internal/exec"
	"github.com/lookupgen/lookupgen/runtime/internal/table"
)

// builder makes snapshots of what is read from a table's source. Its methods are called under arena.Catch.
type builder interface {
	// newPipeline returns a worker's way from decoded rows to the pieces that add takes.
	newPipeline() *flow.Pipeline
	add(piece exec.Piece) error
	// snapshot returns the table with all that was added.
	snapshot(sync flow.Sync) (*snapshot, error)
	// close frees what no snapshot has.
	close()
}

// reading is one pass over a table's source.
type reading struct {
	*scanned
	options flow.Options
	builder builder
	pass    *exec.Pass
	tally   flow.Tally
}

// read starts a pass, which must be closed. If isFollowed is set, it has a snapshot for each of the source's Syncs.
func (s *scanned) read(ctx context.Context, options flow.Options, isFollowed bool) (*reading, error) {
	options.Whole = true
	open := s.source.Open
	if isFollowed {
		open = s.source.Caps().Follow
	}
	reader, err := open(ctx, options)
	if isYetToBeMade(err, options) && !isFollowed {
		reader = noSplits{}
	} else if err != nil {
		return nil, err
	}
	r := &reading{scanned: s, options: options}
	config := exec.Config{Options: options, Limit: exec.NoLimit, KeepOrigins: true, IsOnlyDecoding: true}
	switch {
	case s.versioned && isFollowed:
		r.builder, config.PiecePerBatch = s.newGrowingVersions(), true
	case s.isLatestState() || isFollowed:
		changes := s.newChanging(options.Memory, reader.Caps(), isFollowed)
		r.builder, config.PiecePerBatch = changes, true
		reader = changes.markingBadRows(reader)
	default:
		r.builder = &loading{s, s.newIntake(options.Memory), reader.Caps().Partitions != nil}
	}
	config.NewPipeline = r.builder.newPipeline
	r.pass = exec.Start(ctx, config, exec.Read(reader))
	return r, nil
}

// next returns the snapshot at the next Sync, or at the source's end. It returns exec.ErrPaused once due receives.
func (r *reading) next(due <-chan time.Time) (_ *snapshot, err error) {
	defer arena.Catch(&err)
	for {
		piece, err := r.pass.Next(due)
		sync, isSync := piece.Split.(flow.Sync)
		switch {
		case isSync || err == io.EOF:
			if err := r.tally.CheckEssential(r.Table()); err != nil {
				return nil, err
			}
			return r.builder.snapshot(sync)
		case err != nil:
			return nil, err
		}
		r.tally.Add(&piece.Tally)
		if err := r.builder.add(piece); err != nil {
			return nil, err
		}
	}
}

// first returns the table as the pass finds it.
func (r *reading) first() (*snapshot, error) {
	loaded, err := r.next(nil)
	if r.tally.CheckEssential(r.Table()) == nil || err == nil { // or else the error says the same
		r.tally.WarnOfAbsent(r.Table().Name, r.options.Warn)
	}
	if err == nil {
		loaded.loadedAt = time.Now()
	}
	return loaded, err
}

func (r *reading) close() {
	_ = r.pass.Close() // The table was only read.
	r.builder.close()
}

// load reads the table once.
func (s *scanned) load(ctx context.Context, options flow.Options) (*snapshot, error) {
	r, err := s.read(ctx, options, false)
	if err != nil {
		return nil, err
	}
	defer r.close()
	return r.first()
}

// plainPipeline is that of a table whose rows are no changes, so that its where can drop them at once.
func (s *scanned) plainPipeline() *flow.Pipeline {
	columns, b := s.newSet(), new(flow.Batch)
	var stages []flow.Stage
	if s.where != nil {
		stages = append(stages, flow.Filter(func(kept []int32) []int32 { return s.where(columns, b, kept) }))
	}
	return flow.Passing(b, columns, s.newSet, stages...)
}

// addPiece gives an intake the rows of a piece as they are.
func (s *scanned) addPiece(in *intake, piece exec.Piece) error {
	if err := s.bad.skipAll(piece.Tally.Rejects); err != nil || piece.Rows == nil {
		return err
	}
	err := in.add(piece.Rows.Vectors, piece.Rows.Origin.Prefix, piece.Rows.Positions)
	if in.rows.arena != nil {
		piece.Rows.Release()
	}
	return err
}

// loading is the builder of a table that is read once, and whose rows are all kept.
type loading struct {
	*scanned
	intake *intake
	// isPartitioned is set if it is read a partition after another, each with a prefix of its own.
	isPartitioned bool
}

func (l *loading) newPipeline() *flow.Pipeline { return l.plainPipeline() }

func (l *loading) add(piece exec.Piece) error { return l.addPiece(l.intake, piece) }

func (l *loading) close() { l.intake.close() }

func (l *loading) snapshot(flow.Sync) (*snapshot, error) {
	l.intake.finish(true)
	x := &indexing{scanned: l.scanned, rows: l.intake.rows, locate: l.intake.locate}
	sealed := new(snapshot)
	for number := 0; l.versioned && number < len(l.indexes); number++ {
		versions, err := l.loadVersions(x, number)
		if err != nil {
			return nil, err
		}
		sealed.versions = append(sealed.versions, versions)
	}
	if err := x.seal(sealed); err != nil {
		return nil, err
	}
	l.intake.take()
	return sealed, nil
}

// seal makes a snapshot of rows that will not change.
func (x *indexing) seal(into *snapshot) error {
	if !x.versioned {
		indexes, err := x.buildAll()
		if err != nil {
			return err
		}
		into.segments = []*segment{{indexes: indexes}}
	}
	x.interleave(0)
	into.rows, into.shown = x.rows, x.rows.length
	return nil
}

// loadVersions orders the rows by one of the table's keyings, which share the columns.
func (l *loading) loadVersions(x *indexing, keying int) (*table.Snapshot, error) {
	keys, err := x.encodeKeys(keying, x.rows.arena)
	if err != nil {
		return nil, err
	}
	w := table.Whole{
		Definition: l.definition(l.indexes[keying : keying+1]), Columns: x.rows.columns, Keys: keys, Locate: x.locate,
		IsDeleted: arena.Make[bool](x.rows.arena, x.rows.length), Arena: x.rows.arena,
	}
	for i, place := range l.intake.places {
		if i == 0 || l.isPartitioned {
			w.Partitions = append(w.Partitions, 0)
		}
		w.Partitions[len(w.Partitions)-1] += place.rows
	}
	if l.deletes == nil {
		return table.Load(w)
	}
	err = x.rows.inBatches(func(columns column.Set, b *flow.Batch, first int) error {
		for _, row := range w.FindDeletes(columns, b, new(flow.Batch), nil) {
			w.IsDeleted[first+int(row)] = true
		}
		for _, reject := range b.Tally.Rejects {
			return flow.BadRow(x.locate(int64(first)+reject.Position), reject.Message)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return table.Load(w)
}

// definition describes a versioned table with some of its keyings.
func (s *scanned) definition(keyedBy []*index) table.Definition {
	d := table.Definition{Schema: s.Table(), NewSet: s.newSet, DeleteWhen: s.deletes}
	for _, x := range keyedBy {
		d.Keyings = append(d.Keyings, table.Keying(x.encode))
	}
	return d
}
