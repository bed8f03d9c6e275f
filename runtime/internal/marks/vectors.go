//go:build amd64 || arm64

package marks

import (
	"runtime"

	"golang.org/x/sys/cpu"
)

var hasVectors = runtime.GOARCH == "arm64" || cpu.X86.HasAVX2

// findWithVectors is findPortably for count words of 64 bytes, in AVX2 or NEON. count is not 0.
//
//go:noescape
func findWithVectors(words *uint64, text *byte, count int, one, other, first, more byte)
