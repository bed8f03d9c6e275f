// Package release knows which version of lookupgen a program has.
package release

import (
	"runtime/debug"
	"slices"
)

const module = "github.com/lookupgen/lookupgen"

// stamped is set by the linker in a job that the tool builds, whose copy of the module has no version of its own.
var stamped string

// Version returns the version of the module, in the tool, in a job or in a user's program.
func Version() string {
	if stamped != "" {
		return stamped
	}
	if info, isKnown := debug.ReadBuildInfo(); isKnown {
		for _, m := range append(slices.Clip(info.Deps), &info.Main) {
			if m.Path == module && m.Version != "" {
				return m.Version
			}
		}
	}
	return "(devel)"
}

// LinkerFlag returns the flag that gives another binary this one's Version.
func LinkerFlag() string { return "-X " + module + "/internal/release.stamped=" + Version() }
