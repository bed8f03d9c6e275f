// Package tablelog is the contract between the file store and the log of a table, which says which files count.
//
// The file store reads, writes and updates rows, and knows no log's format. A log lists files and commits changes to
// that list, and knows nothing of rows. A dataset's commit records are one log, and Iceberg's metadata is another.
package tablelog

import (
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/internal/catalog"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Log is the log of one table.
type Log interface {
	// Files returns the data files as of the latest commit, in the order in which their rows are read.
	Files() ([]*File, error)
	// KeepsPatches reports whether a commit can add patches and hidden files. If it cannot, it takes Change.Delete.
	KeepsPatches() bool
	// OpenWrite prepares to add rows in the run's mode. It makes the table if that is missing, finishes what a crashed
	// run left, and gives the stored progress to Run.Resume. For a dry run it changes nothing, and the writer serves
	// only for Replaces.
	OpenWrite(run *Run, write Write) (Writer, Layout, error)
	// OpenUpdate is like OpenWrite for a table whose rows are to change. Only an upsert makes a table that is missing.
	// For a dry run it changes nothing, and returns a writer from NewDryRun.
	OpenUpdate(run *Run, update Update) (Writer, error)
}

// Writer makes the commits of one run. A commit is any number of calls to Stage, one Prepare and one Commit. An update
// starts each commit with Snapshot. Only Stage is safe for concurrent use.
type Writer interface {
	// Snapshot returns the table's files as they are now. The next commit conflicts with any other that has changed
	// them since. It conflicts with an append only if it has Change.Inserts.
	Snapshot() ([]*File, error)
	// Layout follows each Snapshot of an update that inserts or has a catalog, and holds until the commit. It is for
	// the vectors of Update.Inserted, if there are any.
	Layout() (Layout, error)
	// NewName returns the Name for a new file of rows that an update inserts in a folder, or moves there.
	NewName(folder string) string
	// Stage creates a file that no reader sees, and sets its FS and Location.
	Stage(file *NewFile) (disk.File, error)
	// Prepare takes closed files. It does all that can be done before the commit, and removes the staged files that
	// the change does not add.
	Prepare(change Change) error
	// Replaces reports whether the commit under way overwrites rows that the table had before this run.
	Replaces() bool
	// Commit makes the prepared change and the run's progress durable in one atomic step. It refuses a change that
	// conflicts with another writer's, or that Run.Check refuses. It calls Run.Advance once the step is taken.
	Commit() error
	// Close removes what is staged and not committed.
	Close()
}

// Write describes the files that a sink would write.
type Write struct {
	Table *schema.Table
	// Format is the name of their format, and Extension ends the name of each.
	Format, Extension string
	// Required returns the columns in which a file of the table allows no NULL. Respell returns the same text for all
	// the paths of Hive folders that have the same values. Either may be nil.
	Required func(*File) ([]string, error)
	Respell  func(folders string) string
	// Inspect returns the columns that a file of the table names, with kind Null where it does not tell a type. It is
	// safe for concurrent use.
	Inspect func(*File) ([]schema.Field, error)
}

// Update describes an update.
type Update struct {
	// Columns are assigned. The table may lack a column that has HasDefault.
	Columns []*schema.Column
	// Deletes is set if the update has delete_when.
	Deletes bool
	// DeletesRows is set if changed rows are deleted from their files, and inserted into new ones.
	DeletesRows bool
	// NeedsOneRun is set if a table is to be refused that several runs may have written.
	NeedsOneRun bool
	// Inserted is nil unless the update inserts. It has a column for each vector of a new row.
	Inserted *schema.Table
	// Upsert is nil unless the update is a table's write: upsert. Its Table is Inserted, with the settings and the
	// PartitionBy of the spec. The log checks that as it does for an append, and adds columns only by new_columns.
	Upsert *Write
}

// Layout is how a log wants new rows written.
type Layout struct {
	// Table has the job's columns as the files have them. Its PartitionBy gives Hive folders. For an update it is nil
	// if new files are to be shaped like the table's, and without Output it may have other columns than the job's.
	Table *schema.Table
	// Fields is nil unless the table numbers its columns.
	Fields []catalog.Field
	// Partition is nil unless the log computes partitions itself. It appends the name of each row's partition. The
	// names have one length, and are valid until the next Prepare.
	Partition func(names *column.Bytes, rows *flow.Rows)
	// Screen reports the rows that the table cannot hold. It may be nil.
	Screen flow.Screen
	// NeedsFile is set if the first commit must add a file even without rows, so that other readers find the columns.
	NeedsFile bool
	// SpillFolder is a place for scratch files on the table's own disk, or is empty.
	SpillFolder string

	// The rest are for an update.

	// Output writes Table, and Catalog reads such a file, which may lack columns. They are nil unless the table
	// numbers its columns. Without them, inserted rows are written in the shape of the table's files.
	Output  format.Output
	Catalog format.Catalog
	// Move is nil unless the log computes partitions from some of Update.Columns. It takes a row of new values for
	// those, and the Source and Partition of the NewFile that the row would be copied to if it stayed. It returns that
	// Partition if the row stays, and otherwise another. It is safe for concurrent use, and its error rejects the row.
	Move func(source *File, partition string, values []column.Vector, row int) (string, error)
}

// Change is what one commit does. A write only adds, and the log works out from the run's mode what that replaces.
type Change struct {
	// Epoch is stored if the run has a checkpoint.
	Epoch uint64
	// Add has the new files in the order of their rows. A patch follows the file that it applies to.
	Add []*NewFile
	// Remove has files of the snapshot. Their patches and deletes go with them.
	Remove []*File
	// Folded has patches of files that stay. Patches in Add take their place.
	Folded []*File
	// Delete has the positions, from 1, of the rows that leave files of the snapshot.
	Delete map[*File][]int64
	// NewColumns are the columns that some file gains.
	NewColumns []*schema.Column
	// Evens is set if every file of the snapshot has all the columns of its Order afterwards.
	Evens bool
	// Inserts is set if rows are inserted because the snapshot had none like them, which another writer may have added.
	Inserts bool
}
