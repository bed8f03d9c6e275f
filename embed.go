// Package lookupgen holds the source that a job is built from, so that an installed
// lookupgen needs neither a checkout nor a published module.
package lookupgen

import "embed"

// Module is go.mod, go.sum, the runtime and what that imports of this module.
//
//go:embed go.mod go.sum internal runtime
var Module embed.FS
