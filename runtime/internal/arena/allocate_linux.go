package arena

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// allocate gives an empty file its blocks.
func allocate(file *os.File, size int64) error {
	err := unix.Fallocate(int(file.Fd()), 0, 0, size)
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, unix.EINTR) {
		return writeZeros(file, size)
	}
	return err
}
