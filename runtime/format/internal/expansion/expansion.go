// Package expansion says how many bytes one compressed byte can stand for. A size that a file claims
// is held to that before it is allocated, so that a damaged one costs no more than a sound one could.
package expansion

// The most for each codec, which its longest copy or run gives.
const (
	Snappy  = 22
	LZ4     = 256
	Deflate = 1032
	Zstd    = 32 << 10
)
