//go:build !amd64

package csv

// scanUnquoted leaves every field to scan, where there are no vector instructions for it.
func (*record) scanUnquoted(string) (at int, isWhole bool) { return 0, false }
