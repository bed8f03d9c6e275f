// Package update applies a stream of changes to a table: each sets some columns of rows, deletes rows or inserts one.
//
// Changes are gathered and indexed by their side of on. A store then runs a pass: it reads the rows that may be hit,
// with only the columns that the expressions name, and gets back what becomes of the rows that are hit. It then asks
// for the rows that are inserted.
//
// An update in place has no changes. Its pass takes the table's own rows through joins (enrich.go).
package update

import (
	"context"

	"github.com/lookupgen/lookupgen/runtime/internal/group"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/key"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Mode is how a Parquet dataset takes an update.
type Mode uint8

// The modes.
const (
	CopyOnWrite Mode = iota
	MergeOnRead
	DeleteInsert
)

// Plan is a compiled update.
type Plan struct {
	Mode Mode
	// Updated describes the output of a worker's pipeline. A column that the table may lack has HasDefault.
	Updated *schema.Table
	// Inserted is nil unless the update inserts. It describes the rows of Pass.Inserts. Its first Given columns have
	// values from the change. The others are left out by insert, and are listed because a later change may read or set
	// them. A column of the table that is not listed at all is NULL in a new row, or has the server's default.
	Inserted *schema.Table
	Given    int
	// Deletes is set if the update may delete rows, and SetsNothing if it leaves alone a row that it hits and does not
	// delete.
	Deletes, SetsNothing bool
	// Unrepeatable, unless it is empty, says why the store must not get a change twice, as it may in a run that
	// resumes.
	Unrepeatable string
	// Disjoint is set if no change can match a row that another pass of its commit has set or inserted.
	Disjoint bool
	// Changes describes the input of a worker's pipeline. It is nil if the update has no stream.
	Changes *schema.Table
	// InPlace is set if the table's own rows go through the worker's Steps. The update then has no stream, and reads
	// every column that it updates.
	InPlace bool
	// ByKey is set if the store finds a row by the table's key.
	ByKey bool
	// OrderedBy, unless it is nil, has a column for each part of the key.
	OrderedBy    []KeyColumn
	RejectMisses bool
	NewWorker    func() *Worker
}

// Names returns the names of the columns that are updated.
func (p *Plan) Names() (names []string) {
	for _, c := range p.Updated.Columns {
		names = append(names, c.Name)
	}
	return names
}

// Worker is the generated code, over vectors of its own.
type Worker struct {
	// Pipeline takes pairs of a change, in its Input, and a row of the table, in Target. It gives the new values
	// for the pairs that hit.
	Pipeline *flow.Pipeline
	Target   column.Set
	// Steps come before Where in an update in place, and join the rows of Target.
	Steps []flow.Stage
	// On, Where and Keeps come before the pipeline's stages, in that order, and work on its batch. They keep the pairs
	// that match, those of them that hit, and those of them whose row is not deleted. Any of them may be empty.
	On, Where, Keeps []flow.Stage
	// Insert is nil unless the update inserts. It has the batch and the Input of Pipeline, and takes changes that match
	// no row, each beside a row of NULLs in Target. It gives the Given columns for those that it does not drop.
	Insert *flow.Pipeline
	// Keys adds the key of each change, and TargetKeys the key of each row of Target.
	Keys       func(*key.Batch)
	TargetKeys func(*flow.Batch, *key.Batch)
	// Bounds and TargetBounds add their sides of the ranges of on, by which the changes of a key are indexed. Both are
	// nil if it has none.
	Bounds       func(first, second *key.Batch)
	TargetBounds func(b *flow.Batch, first, second *key.Batch)
	// Ask appends to Params what a store that looks rows up is sent for these changes. Both are nil for any other.
	Ask    func(rows []int32)
	Params column.Set
}

// Target is a table that can be updated. It takes part in commits as a flow.Sink does.
type Target interface {
	flow.Store
	// Caps may be called once the settings are resolved, before Open too.
	Caps() Caps
	// Open must honour the Compact and DryRun of its options.
	Open(ctx context.Context, options flow.Options, plan *Plan) (epoch uint64, err error)
	// Apply runs a pass over the table as the passes before it left it. The pass counts only if keep is called.
	// Its evaluators must see every row that on may match. If the plan inserts, it ends with Pass.Inserts.
	Apply(ctx context.Context, pass *Pass) (keep func() error, err error)
	Prepare(ctx context.Context, epoch uint64, work *Work) error
	Commit(ctx context.Context) error
	Close()
}

// Caps declares what a target can do. The fields that flow.SinkCaps has too mean the same.
type Caps struct {
	SingleCommit, NoEpoch, SingleWriter bool

	Files  func() []string
	Claim  func(ctx context.Context, options flow.Options, read []flow.Store) (isRead bool, err error)
	Keeper func() group.Keeper

	Overlap     func(ctx context.Context, options flow.Options, read flow.Store) flow.Overlap
	Maintenance *flow.Maintenance
	// NewKeyScreen is set if the store cannot be asked for every key, as in lookup.Caps.
	NewKeyScreen func() flow.Screen
}
