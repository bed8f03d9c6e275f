package group

import "context"

// Logs is a log of records for each partition of a group's stream, in which state passes from one owner to the next.
// Any copy may append at any time, so only a committed position can say which records count.
type Logs interface {
	// Name says where the logs are, for messages.
	Name() string
	// Append returns the offset of a record once that is durable. The record has at most MostRecordBytes. Calls for
	// different partitions may be concurrent.
	Append(ctx context.Context, partition int32, record []byte) (offset int64, err error)
	// Read gives take, in order, the records from one offset through another. Its error may be ErrGone.
	Read(ctx context.Context, partition int32, from, through int64, take func(offset int64, record []byte) error) error
	// Trim removes the records before an offset of each of some partitions. A failure costs only room, so it warns.
	Trim(ctx context.Context, before map[int32]int64)
	Close()
}

// MostRecordBytes is the size of the largest record of Logs.
const MostRecordBytes = 512 << 10
