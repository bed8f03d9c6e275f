package flow

import "context"

// Output is where a job's rows go: a Sink that they are written to, or a table that they update. Each commit is any
// number of Writes, a Flush, a Prepare and a Commit. Calls are sequential, and the methods that Sink has too mean the
// same.
type Output interface {
	Store
	Caps() SinkCaps
	Open(ctx context.Context, options Options) (epoch uint64, err error)
	// Write takes rows, in the order of the stream, and releases them when it is done with them. It may hold them back,
	// as a sort does, so its outcome covers whichever rows it has finished with. The outcome counts even if there
	// is an error. If it would reject more than rejectRoom rows, it applies none of them and returns an error.
	Write(ctx context.Context, rows *Rows, rejectRoom int64) (Outcome, error)
	// Flush finishes the rows that were held back.
	Flush(ctx context.Context, rejectRoom int64) (Outcome, error)
	Prepare(ctx context.Context, epoch uint64) error
	Commit(ctx context.Context) error
	Close()
	// Updated returns nil unless the output is an update. It may be called before Open and after Close.
	Updated() *UpdateCounts
}

// Outcome is what an output made of some rows.
type Outcome struct {
	// Written counts the rows that the next commit will have written or applied.
	Written int64
	// Tally has the rows that it dropped or rejected, and the rows of its own table that it read in place of a stream.
	Tally Tally
}

// UpdateCounts is what an update did.
type UpdateCounts struct {
	RowsUpdated    int64    `json:"rows_updated"`
	RowsInserted   int64    `json:"rows_inserted"`
	RowsDeleted    int64    `json:"rows_deleted"`
	RowsUnchanged  int64    `json:"rows_unchanged,omitempty"`
	Misses         int64    `json:"misses"`
	ColumnsDecoded []string `json:"columns_decoded"`
	ColumnsEncoded []string `json:"columns_encoded"`
	BytesWritten   int64    `json:"bytes_written"`
	// Pending says what other readers do not see yet, if anything.
	Pending string `json:"-"`
}
