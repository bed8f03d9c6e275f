//go:build amd64 || arm64

package machine

import "unsafe"

//go:noescape
func prefetch(table unsafe.Pointer, stride int, rows *int32, count int)
