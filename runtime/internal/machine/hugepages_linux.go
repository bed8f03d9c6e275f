package machine

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ExpectRandomReads asks for huge pages under memory that will be read at random. It is cheapest before that is filled.
// With small pages nearly every such read also misses the cache of address translations.
func ExpectRandomReads(memory []byte) {
	if pages := wholePages(memory); len(pages) > 0 {
		// It is only advice, which older kernels do not know. The first is for pages yet to be touched, and the second
		// for the rest.
		_ = unix.Madvise(pages, unix.MADV_HUGEPAGE)
		_ = unix.Madvise(pages, unix.MADV_COLLAPSE)
	}
}

// PreferHugePages asks for huge pages under the next bytes that the heap grows by. A job that lasts seconds otherwise
// spends a tenth of its time in faulting in its tables and buffers, 4 KiB at a time.
//
// Go has no way to ask for that, but it reuses the addresses of what it has freed. The memory is never touched here,
// so it takes no room until the job needs it.
func PreferHugePages(bytes int) {
	_ = unix.Madvise(wholePages(make([]byte, bytes)), unix.MADV_HUGEPAGE) // It is only advice.
	runtime.GC()
}

// wholePages returns the part of some memory that huge pages can cover.
func wholePages(memory []byte) []byte {
	const hugePage = 2 << 20
	skipped := min(int(-uintptr(unsafe.Pointer(unsafe.SliceData(memory)))%hugePage), len(memory))
	return memory[skipped:][:(len(memory)-skipped)/hugePage*hugePage]
}
