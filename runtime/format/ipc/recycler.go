package ipc

import (
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/lookupgen/lookupgen/runtime/format/internal/expansion"
)

// recycler is an Arrow allocator that reuses the large buffers of released
// record batches, and so spares their page faults.
type recycler struct {
	mutex sync.Mutex
	free  [][]byte
	// allowed, unless it is 0, is the largest buffer that the bytes read so far could fill.
	allowed int
}

const recycledBytes, mostRecycled = 64 << 10, 32

// newLimitedRecycler returns a recycler for reading, where the library allocates whatever size a compressed buffer
// claims.
func newLimitedRecycler() *recycler { return &recycler{allowed: recycledBytes} }

// allow adds to the size of the largest buffer. Sizes add up, as a dictionary may come in parts.
func (r *recycler) allow(size int) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.allowed = min(r.allowed+size, maxRecordBytes)
}

// allowInflated is allow for the buffers in a message's body.
func (r *recycler) allowInflated(body int) { r.allow(expansion.Zstd * body) }

func (r *recycler) Allocate(size int) []byte {
	buffer, isReused := r.take(size)
	if isReused {
		clear(buffer)
	}
	return buffer
}

// take is Allocate for a caller that overwrites all of the buffer, so that one which is reused need not be cleared.
func (r *recycler) take(size int) (buffer []byte, isReused bool) {
	if size > maxRecordBytes {
		panic("a buffer is over the limit of 4 GiB")
	}
	if reused := r.reuse(size); reused != nil {
		return reused, true
	}
	// The slack lets the buffer serve a slightly larger batch next.
	return memory.DefaultAllocator.Allocate(size + size/16)[:size], false
}

func (r *recycler) reuse(size int) []byte {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.allowed > 0 && size > r.allowed {
		panic("a buffer claims more bytes than it can hold")
	}
	at := slices.IndexFunc(r.free, func(b []byte) bool { return cap(b) >= size && cap(b) <= 2*size })
	if at < 0 {
		return nil
	}
	reused := r.free[at][:size]
	r.free = slices.Delete(r.free, at, at+1)
	return reused
}

func (r *recycler) Reallocate(size int, b []byte) []byte {
	grown := r.Allocate(size)
	copy(grown, b)
	r.Free(b)
	return grown
}

func (r *recycler) Free(b []byte) {
	if cap(b) < recycledBytes {
		return
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.free = append(r.free, b)
	r.free = slices.Delete(r.free, 0, max(len(r.free)-mostRecycled, 0))
}
