package flow

import (
	"sync"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Rows is output rows that their holder owns.
type Rows struct {
	Set     column.Set
	Vectors []column.Vector
	Len     int
	// Keys has each row's key in the layout of the table written, if that has one: its folders, and then its sort keys.
	Keys column.Bytes
	// Origin and Positions are set where the consumer asks for them.
	Origin    Origin
	Positions []int64
	// Places is set for rows that came from many splits, and Texts too if their Origin has a Text.
	Places []Place
	Texts  []string
	// Verbatim, unless it is nil, has the columns whose vectors are empty. Only a sink that offers a PassThrough gets
	// such rows.
	Verbatim *Verbatim
	pool     *RowPool
	// The first measured rows take size bytes.
	measured, size int
}

// RowPool recycles Rows of one type.
type RowPool struct {
	NewSet func() column.Set
	// A sync.Pool would lose its large buffers at every other collection.
	mutex sync.Mutex
	free  []*Rows
}

// Get returns empty rows.
func (p *RowPool) Get() *Rows {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if last := len(p.free) - 1; last >= 0 {
		rows := p.free[last]
		p.free[last], p.free = nil, p.free[:last]
		return rows
	}
	set := p.NewSet()
	return &Rows{Set: set, Vectors: set.Vectors(), pool: p}
}

// Empty gives up the memory of the rows that are free.
func (p *RowPool) Empty() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.free = nil
}

// New returns empty rows of the same type.
func (r *Rows) New() *Rows { return r.pool.Get() }

// SetMaker returns what makes vectors of the same type, for another pool.
func (r *Rows) SetMaker() func() column.Set { return r.pool.NewSet }

// Release gives the rows up for reuse.
func (r *Rows) Release() {
	column.Poison(r.Vectors...)
	column.Poison(&r.Keys)
	column.ResetAll(r.Vectors)
	r.Keys.Reset()
	r.Verbatim.Release()
	r.Verbatim = nil
	r.Places, r.Texts, r.measured, r.size = r.Places[:0], nil, 0, 0
	r.Len, r.Origin, r.Positions = 0, Origin{}, r.Positions[:0]
	r.pool.mutex.Lock()
	defer r.pool.mutex.Unlock()
	r.pool.free = append(r.pool.free, r)
}

// Size returns the bytes that rows from up to to take.
func (r *Rows) Size(from, to int) (size int) {
	if from == 0 && to == r.measured {
		return r.size
	}
	for _, vector := range r.Vectors {
		if r.Verbatim == nil || vector.Len() > 0 {
			size += vector.Size(from, to)
		}
	}
	return size
}

// Extend counts rows that were appended to the vectors, and returns the size of all.
func (r *Rows) Extend(rows int) (size int) {
	r.Len += rows
	r.measured, r.size = r.Len, r.size+r.Size(r.measured, r.Len)
	return r.size
}

// AppendRange copies rows from up to to of src.
func (r *Rows) AppendRange(src *Rows, from, to int) {
	column.AppendRanges(r.Vectors, src.Vectors, from, to)
	r.Len += to - from
}

// Deletes returns which rows of an output table delete their key, or nil if the table has no delete_when.
func (r *Rows) Deletes(table *schema.Table) []bool {
	if at := table.Deletion(); at >= 0 {
		return r.Vectors[at].(*column.Fixed[bool]).Values[:r.Len]
	}
	return nil
}

// Gather returns a copy of these rows, with their keys.
func (r *Rows) Gather(rows []int32) *Rows {
	picked := r.New()
	for i, vector := range picked.Vectors {
		vector.Gather(r.Vectors[i], rows)
	}
	if r.Keys.Len() > 0 {
		picked.Keys.Gather(&r.Keys, rows)
	}
	picked.Len = len(rows)
	return picked
}
