//go:build !linux

package machine

// ExpectRandomReads does nothing where huge pages cannot be asked for.
func ExpectRandomReads([]byte) {}
