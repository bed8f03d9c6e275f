package machine

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// ExpectRandomReads asks for huge pages under memory that will be read at random. It is cheapest before that is filled.
// With small pages nearly every such read also misses the cache of address translations.
func ExpectRandomReads(memory []byte) {
	const hugePage = 2 << 20
	skipped := int(-uintptr(unsafe.Pointer(unsafe.SliceData(memory))) % hugePage)
	if whole := (len(memory) - skipped) / hugePage * hugePage; whole > 0 {
		// It is only advice, which older kernels do not know. The first is for pages yet to be touched, and the second
		// for the rest.
		_ = unix.Madvise(memory[skipped:skipped+whole], unix.MADV_HUGEPAGE)
		_ = unix.Madvise(memory[skipped:skipped+whole], unix.MADV_COLLAPSE)
	}
}
