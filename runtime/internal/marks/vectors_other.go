//go:build !amd64 && !arm64

package marks

const hasVectors = false

func findWithVectors(*uint64, *byte, int, byte, byte, byte, byte) {}
