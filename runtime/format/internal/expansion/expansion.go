// Package expansion says how many bytes one compressed byte can stand for. Readers check a size that a file claims
// against this ratio before they allocate, so that a damaged file costs no more memory than a valid one could.
package expansion

// The greatest ratio of each codec, which its longest copy or run gives.
const (
	Snappy  = 22
	LZ4     = 256
	Deflate = 1032
	Zstd    = 32 << 10
)
