package group

import (
	"context"
	"io"
)

// Spools keeps the rows of commits durably, from before one output decides a commit until the others have made it too.
// A group keeps them where any copy can read them. Calls are sequential.
type Spools interface {
	// Check returns an error if no spool could be kept. It comes before Create.
	Check(ctx context.Context) error
	// Create starts the spool of the next commit.
	Create(ctx context.Context) (SpoolWriter, error)
	// Open returns the content of a sealed spool. The error, which may also come from reading, may be ErrGone.
	Open(ctx context.Context, place string) (io.ReadCloser, error)
	// Drop removes a spool that this copy has sealed, once every output has its rows.
	Drop(ctx context.Context, place string) error
	Close()
}

// SpoolWriter is a spool that is being written. One of its two methods ends it.
type SpoolWriter interface {
	io.Writer
	// Seal makes it durable, and returns the place at which it can be opened.
	Seal() (place string, err error)
	Abandon()
}

// Spool names the rows that some outputs get from the commit which stored a position. It is zero if there are none.
type Spool struct {
	Place string `json:"place"`
	// Outputs is a JSON array of their names.
	Outputs string `json:"outputs"`
}
