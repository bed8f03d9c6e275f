package files

import (
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/catalog"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/update"
)

// Catalog keeps a table of Parquet files, and says which of them count.
type Catalog interface {
	// Path names the table like a dataset.
	Path() string
	// List returns the files that it has now, the oldest first. After OpenUpdate, the next commit is to change those.
	List() ([]*Listed, error)
	// OpenWrite makes the table if need be. It and OpenUpdate return the epoch of the checkpoint's last commit.
	OpenWrite(options flow.Options) (layout Layout, epoch uint64, err error)
	OpenUpdate(options flow.Options, plan *update.Plan) (epoch uint64, err error)
	// Stage creates a file in its final place, which is nothing to the table until a commit adds it.
	// as is how it will be added, but for its Path. It is safe for concurrent use.
	Stage(as Added) (file disk.File, on disk.FS, path string, err error)
	// Prepare does all that a commit can before it, and removes the staged files that it does not add.
	Prepare(change Change) error
	// HoldsRows reports whether a table that is overwritten had rows before this run, and Replaces whether the commit
	// under way removes some.
	HoldsRows() bool
	Replaces() bool
	Commit(epoch uint64) error
	Close()
}

// Listed is a file of a Catalog.
type Listed struct {
	On   disk.FS
	Path string
	// Folders has, as Hive would spell them, the values that all of its rows share.
	Folders string
	Bytes   int64
	// Deletes counts the files that may delete rows of it.
	Deletes int
	catalog.Object
}

// Layout is how a Catalog's files are written.
type Layout struct {
	// Table has the job's columns, as the files have them.
	Table  *schema.Table
	Fields []catalog.Field
	// Partition is nil if the table has none. It appends a name for that of each row, all of one length, which are good
	// until the next commit.
	Partition func(names *column.Bytes, rows *flow.Rows)
	// Screen, which is set with Partition, reports the rows that no partition can hold.
	Screen flow.Screen
}

// Change is what a commit does.
type Change struct {
	Add    []Added
	Remove []*Listed
	// Delete has positions from 1.
	Delete map[*Listed][]int64
}

// Added is a staged file. Its partition is that of Like, or else has a name of the Layout's.
type Added struct {
	Path, Partition string
	Like            *Listed
}

// rewritten is a file that is written from one of a Catalog, and so has its columns and none of its deletes.
type rewritten struct{ catalog.Object }

func (rewritten) Deleted() ([]int64, error) { return nil, nil }

func (l *Listed) entry() entry {
	return entry{
		on: l.On, path: l.Path, inside: l.Folders + "file", recorded: l.Bytes, deletes: l.Deletes, numbered: l.Object,
	}
}
