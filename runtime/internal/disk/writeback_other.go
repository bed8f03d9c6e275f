//go:build !linux

package disk

import "io"

// WritingBack changes nothing where the system cannot be asked to start writing early.
func WritingBack(to io.Writer) io.Writer { return to }
