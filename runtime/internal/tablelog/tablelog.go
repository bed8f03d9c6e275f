// Package tablelog is the contract between the file store and the log of a table, which says which files count.
//
// The file store reads, writes and updates rows, and knows no log's format. A log lists files and commits changes to
// that list, and knows nothing of rows. A dataset's commit records are one log, and Iceberg's metadata is another.
package tablelog

import (
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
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
	// run left, and gives the stored progress to Run.Resume.
	OpenWrite(run *Run, write Write) (Writer, Layout, error)
	// OpenUpdate is like OpenWrite for a table that exists, and whose rows are to change. For a dry run it changes
	// nothing, and returns a writer from NewDryRun.
	OpenUpdate(run *Run, update Update) (Writer, error)
}

// Writer makes the commits of one run. A commit is any number of calls to Stage, one Prepare and one Commit. An update
// starts each commit with Snapshot. Only Stage is safe for concurrent use.
type Writer interface {
	// Snapshot returns the table's files as they are now. The next commit conflicts with any other that has changed
	// them since, but not with an append.
	Snapshot() ([]*File, error)
	// NewName returns the Name for a new file of rows that an update moves to a folder.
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
}

// Update describes an update.
type Update struct {
	// Columns are assigned. The table may lack a column that has HasDefault.
	Columns []*schema.Column
	// DeletesRows is set if changed rows are deleted from their files, and inserted into new ones.
	DeletesRows bool
}

// Layout is how a log wants a sink's files written.
type Layout struct {
	// Table has the job's columns as the files have them. Its PartitionBy gives Hive folders.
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
}

// Change is what one commit does. A write only adds, and the log works out from the run's mode what that replaces.
type Change struct {
	// Epoch is stored if the run has a checkpoint.
	Epoch uint64
	// Add has the new files in the order of their rows. A patch follows the file that it applies to.
	Add []*NewFile
	// Remove has files of the snapshot. Their patches and deletes go with them.
	Remove []*File
	// Delete has the positions, from 1, of the rows that leave files of the snapshot.
	Delete map[*File][]int64
	// NewColumns are the columns that some file gains.
	NewColumns []*schema.Column
}
