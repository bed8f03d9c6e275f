// Package invariants says whether the build tag of that name is set. With the tag, the runtime overwrites borrowed data
// as soon as the loan ends, so that code which keeps such data gives wrong rows in tests.
package invariants
