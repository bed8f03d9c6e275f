package flow

import (
	"context"
	"sync"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/setting"
)

// Options are what a job's flags say of how to run.
type Options struct {
	Threads int
	// Workers is Threads, and more if stages wait for stores.
	Workers   int
	BatchRows int
	// Memory is the bytes that buffers may take.
	Memory int
	// Warn tells the job's user something that does not stop it. It is safe for concurrent use.
	Warn func(format string, args ...any)
}

// Store is a table of the spec in the place where it is kept.
type Store interface {
	Table() *schema.Table
	// Settings lists what the store takes. Each becomes a flag.
	Settings() []*setting.Setting
}

// Source is a table that can be read from start to end.
type Source interface {
	Store
	// Open starts a reading.
	Open(ctx context.Context, options Options) (Reading, error)
}

// Reading cuts a source into splits. Where it cuts depends on the data alone.
type Reading interface {
	// Next returns the next split, or io.EOF. Calls are sequential.
	Next(ctx context.Context) (Split, error)
	// Progress returns how much of the source has been handed out. total is 0 if it is not known.
	// It may be called at any time.
	Progress() (done, total int64)
	// Close is called once no split is in use.
	Close() error
}

// Split is a run of rows that any worker can decode by itself.
type Split interface {
	// Count returns the number of rows, malformed ones included.
	Count() int64
	// Read decodes the first limit rows. For each batch it resets b, fills input, sets
	// b.Len, b.Origin and b.Positions, counts the rows as read, and calls emit.
	Read(b *Batch, input column.Set, limit int64, emit func() error) error
	// Release is called once this split and all before it are done with.
	Release()
}

// Joined is a table that stages consult while the stream runs.
type Joined interface {
	Store
	// Open makes it ready for the first row. It returns how many workers may be waiting for it at once.
	Open(ctx context.Context, options Options) (waiting int, err error)
	// Close follows an Open that succeeded, once no worker runs.
	Close() error
}

// Local is a store of files on this machine.
type Local interface {
	// Files returns those that it would read or write now.
	Files() []string
}

// Sink is a table that a job writes. Nothing that it is given is visible before Publish.
type Sink interface {
	Store
	Participant
	Open(ctx context.Context, options Options) error
	// Append takes rows, in the order of the stream, and releases them when it is done with them.
	Append(ctx context.Context, rows *Rows) error
}

// Participant takes part in a job's commit. Every participant is prepared before any is published.
type Participant interface {
	// Prepare makes what was appended durable, and does everything else that may fail for want of space.
	Prepare(ctx context.Context) error
	// Publish makes it visible.
	Publish(ctx context.Context) error
	// Abort discards what was not published. It reports false if that had already left, as on standard output.
	Abort() (discarded bool)
}

// Rows is output rows that their holder owns.
type Rows struct {
	Set     column.Set
	Vectors []column.Vector
	Len     int
	// Origin and Positions are set for the rows of a table that is being loaded.
	Origin    Origin
	Positions []int64
	pool      *RowPool
}

// RowPool recycles Rows of one type.
type RowPool struct {
	NewSet func() column.Set
	free   sync.Pool
}

// Get returns empty rows.
func (p *RowPool) Get() *Rows {
	if rows, ok := p.free.Get().(*Rows); ok {
		return rows
	}
	set := p.NewSet()
	return &Rows{Set: set, Vectors: set.Vectors(), pool: p}
}

// New returns empty rows of the same type.
func (r *Rows) New() *Rows { return r.pool.Get() }

// Release gives the rows up for reuse.
func (r *Rows) Release() {
	for _, vector := range r.Vectors {
		vector.Reset()
	}
	r.Len, r.Origin, r.Positions = 0, Origin{}, r.Positions[:0]
	r.pool.free.Put(r)
}

// Size returns the bytes that rows from up to to take.
func (r *Rows) Size(from, to int) (size int) {
	for _, vector := range r.Vectors {
		size += vector.Size(from, to)
	}
	return size
}

// AppendRange copies rows from up to to of src.
func (r *Rows) AppendRange(src *Rows, from, to int) {
	for i, vector := range r.Vectors {
		vector.AppendRange(src.Vectors[i], from, to)
	}
	r.Len += to - from
}
