//go:build !linux

package arena

import "os"

func allocate(file *os.File, size int64) error { return writeZeros(file, size) }
