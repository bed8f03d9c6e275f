//go:build invariants

package invariants

// Enabled is a constant, so code that it guards costs nothing without the tag.
const Enabled = true
