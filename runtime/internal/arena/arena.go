// Package arena keeps large slices in scratch files that are mapped into memory. The system caches as much of them as
// it has room for, so code that works on slices works unchanged on a table that is larger than memory.
package arena

import (
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"github.com/edsrzf/mmap-go"

	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// Arena is some slices that are freed together. A nil Arena stands for Go's heap. It is not safe for concurrent use.
//
// Its slices must hold no pointers. They are valid until Close, and only while the Arena is reachable.
type Arena struct{ regions regions }

// regions are by their first byte.
type regions map[*byte]region

type region struct {
	memory mmap.MMap
	file   *disk.Scratch
}

// leastMapped is the size below which a slice is not worth a file.
const leastMapped = 256 << 10

// New returns an empty arena.
func New() *Arena {
	a := &Arena{regions{}}
	runtime.AddCleanup(a, regions.close, a.regions)
	return a
}

// Like returns a new arena, or nil if a is nil.
func (a *Arena) Like() *Arena {
	if a == nil {
		return nil
	}
	return New()
}

// Close frees the slices at once.
func (a *Arena) Close() {
	if a != nil {
		a.regions.close()
	}
}

func (all regions) close() {
	for first := range all {
		all.free(first)
	}
}

// free drops errors, as nothing in the file is needed.
func (all regions) free(first *byte) {
	if r, isMapped := all[first]; isMapped {
		_ = r.memory.Unmap()
		_ = r.file.Close()
		delete(all, first)
	}
}

// failure is what Make panics with.
type failure struct{ error }

// Catch turns a failure of Make or Grow into an error, when it is deferred.
func Catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case failure:
		*err = fmt.Errorf("it is larger than --memory, and cannot be kept in %s: %w", disk.TempFolder(), cause.error)
	default:
		panic(cause)
	}
}

// Make returns n zero values. It may be called only under Catch.
func Make[T any](a *Arena, n int) []T {
	size := n * int(unsafe.Sizeof(*new(T)))
	if a == nil || size < leastMapped {
		return make([]T, n)
	}
	r, err := newRegion(size)
	if err != nil {
		panic(failure{err})
	}
	a.regions[&r.memory[0]] = r
	return unsafe.Slice((*T)(unsafe.Pointer(&r.memory[0])), n)
}

func newRegion(size int) (r region, err error) {
	if r.file, err = disk.NewScratch(""); err != nil {
		return r, err
	}
	// A full disk must show here. A write to a page that has no block yet would end the process.
	if err = allocate(r.file.File, int64(size)); err == nil {
		r.memory, err = mmap.MapRegion(r.file.File, size, mmap.RDWR, 0, 0)
	}
	if err != nil {
		_ = r.file.Close() // The first error says more.
	}
	return r, err
}

// Grow is slices.Grow. If s moves, its old memory is freed.
func Grow[T any](a *Arena, s []T, n int) []T {
	if a == nil || n <= cap(s)-len(s) {
		return slices.Grow(s, n)
	}
	grown := Make[T](a, max(len(s)+n, cap(s)+cap(s)/2))[:len(s)]
	copy(grown, s)
	a.regions.free((*byte)(unsafe.Pointer(unsafe.SliceData(s))))
	return grown
}

// Append is append.
func Append[T any](a *Arena, s []T, values ...T) []T {
	return append(Grow(a, s, len(values)), values...)
}

// Resize returns s with length n, reusing its memory. Its contents are undefined.
func Resize[T any](a *Arena, s []T, n int) []T { return Grow(a, s[:0], n)[:n] }

// Repeat returns n copies of a value.
func Repeat[T any](a *Arena, value T, n int) []T {
	s := Make[T](a, n)
	for i := range s {
		s[i] = value
	}
	return s
}
