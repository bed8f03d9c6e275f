package lookup

import (
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/change"
	"github.com/lookupgen/lookupgen/runtime/internal/exec"
	"github.com/lookupgen/lookupgen/runtime/internal/table"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
)

// growingVersions is the builder of a versioned topic that is followed, and that no row waits for. A row may ask for
// any time, so every version stays.
type growingVersions struct {
	*scanned
	versions *table.Table
	// partitions are by the prefix of their places.
	partitions map[string]*logPartition
}

type logPartition struct {
	change.Partition
	number int32
}

func (s *scanned) newGrowingVersions() *growingVersions {
	return &growingVersions{s, table.New(s.definition(s.indexes), table.Storage{}), map[string]*logPartition{}}
}

func (g *growingVersions) newPipeline() *flow.Pipeline {
	columns := g.newSet()
	return flow.Passing(new(flow.Batch), columns, g.newSet, g.definition(g.indexes).KeyStage(columns))
}

func (g *growingVersions) add(piece exec.Piece) error {
	clock := ticks.ClockOf(g.Table())
	table.RejectTimeless(&piece, clock)
	rows := piece.Rows
	if err := g.bad.skipAll(piece.Tally.Rejects); err != nil || rows == nil {
		return err
	}
	defer rows.Release()
	times, _ := clock.Read(rows.Vectors)
	p := g.partitions[rows.Origin.Prefix]
	if p == nil {
		p = &logPartition{number: int32(len(g.partitions))}
		g.partitions[rows.Origin.Prefix] = p
	}
	changes := table.Changes{Rows: rows, To: rows.Len, Times: times, Partition: &p.Partition, PartitionNumber: p.number}
	_, err := g.versions.Apply(changes, ticks.Beginning)
	return err
}

func (g *growingVersions) snapshot(sync flow.Sync) (*snapshot, error) {
	s := &snapshot{shown: g.versions.Count(), freshAt: sync.At}
	for range g.indexes {
		s.versions = append(s.versions, g.versions.Snapshot())
	}
	return s, nil
}

func (*growingVersions) close() {}
