package arena

import "os"

// writeZeros gives an empty file its blocks on any file system.
func writeZeros(file *os.File, size int64) error {
	zeros := make([]byte, leastMapped)
	for ; size > 0; size -= int64(len(zeros)) {
		if _, err := file.Write(zeros); err != nil {
			return err
		}
	}
	return nil
}
