package disk

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
)

// The descriptors of the standard streams.
const (
	Stdin = iota
	Stdout
	Stderr
)

var (
	streamNames    = map[string]int{"/dev/stdin": Stdin, "/dev/stdout": Stdout, "/dev/stderr": Stderr}
	descriptorPath = regexp.MustCompile(`^/(?:dev|proc/(?:self|` + strconv.Itoa(os.Getpid()) + `))/fd/(\d+)$`)
)

// Descriptor returns the file descriptor that a path stands for, as /dev/stdout, /dev/fd/1 and links to them stand for
// 1.
//
// Such a path must not be opened like any other. Where the shell has redirected the stream to a file, that would open
// the file afresh, and lose both what it holds and the stream's place in it.
func Descriptor(path string) (descriptor int, isStream bool) {
	const mostLinks = 8
	path, _ = filepath.Abs(path) // without a working directory, it stays a path that is no stream
	for range mostLinks {
		if descriptor, isStream = streamNames[path]; isStream {
			return descriptor, true
		}
		if match := descriptorPath.FindStringSubmatch(path); match != nil {
			descriptor, err := strconv.Atoi(match[1])
			return descriptor, err == nil
		}
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(path), target)
		}
		path = target
	}
	return 0, false
}

// IsStream reports whether a path stands for a file descriptor.
func IsStream(path string) bool {
	_, isStream := Descriptor(path)
	return isStream
}

// OpenStream returns a writer to the stream that a path stands for, or to a pipe or a device.
// Closing it leaves the standard streams open.
func OpenStream(path string) (io.WriteCloser, error) {
	switch descriptor, _ := Descriptor(path); descriptor {
	case Stdout:
		return staysOpen{os.Stdout}, nil
	case Stderr:
		return staysOpen{os.Stderr}, nil
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
}

// staysOpen is a writer whose Close does nothing.
type staysOpen struct{ io.Writer }

func (staysOpen) Close() error { return nil }
