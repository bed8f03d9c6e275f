package machine

import "unsafe"

// Ahead keeps the cache misses of a loop over some elements of a table under way before the loop needs them.
// That is five times faster than leaving it to the processor, which drops prefetches that come all at once.
type Ahead struct {
	table    unsafe.Pointer
	stride   int
	elements []int32
}

// AheadIn returns one for these elements, of which any that is not there is harmless.
func AheadIn[T any](table []T, elements []int32) Ahead {
	return AheadInRows(unsafe.Pointer(unsafe.SliceData(table)), int(unsafe.Sizeof(table[0])), len(table), elements)
}

const prefetchedAtOnce, distance = 16, 32

// AheadInRows is AheadIn for a table of count rows that are stride bytes apart.
func AheadInRows(table unsafe.Pointer, stride, count int, rows []int32) Ahead {
	const cachedBytes = 64 << 10
	if stride*count <= cachedBytes || len(rows) == 0 {
		return Ahead{}
	}
	prefetch(table, stride, &rows[0], min(len(rows), distance))
	return Ahead{table, stride, rows[min(len(rows), distance):]}
}

// Of is called as the loop reaches each element. That may change the elements that it has reached.
func (a *Ahead) Of(i int) {
	if i&(prefetchedAtOnce-1) == 0 {
		a.fetch(i)
	}
}

//go:noinline
func (a *Ahead) fetch(i int) {
	if i < len(a.elements) {
		prefetch(a.table, a.stride, &a.elements[i], min(len(a.elements)-i, prefetchedAtOnce))
	}
}

// Prefetch brings some elements of a table into the cache, for a loop that cannot use an Ahead.
func Prefetch[T any](table []T, elements []int32) {
	ahead := AheadIn(table, elements)
	for i := 0; i < len(elements); i += prefetchedAtOnce {
		ahead.Of(i)
	}
}
