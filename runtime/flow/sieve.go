package flow

import (
	"context"

	"github.com/lookupgen/lookupgen/runtime/column"
)

// Sieve is a dedupe that leaves its choice to an update, as only that can tell which rows are rejected. Each change
// then comes with a ticket as its key.
type Sieve interface {
	// Sift has try apply some of the changes, until what is rejected agrees with their choice. The last try stands.
	// origins has, in ascending order, a number for the row of the stream that each change came from. try adds to
	// rejected the numbers of the rows that it rejects. The tally counts the changes that were left out.
	Sift(
		ctx context.Context, tickets *column.Bytes, origins []int64, try func(
			kept []int32, rejected map[int64]bool,
		) error,
	) (Tally, error)
}
