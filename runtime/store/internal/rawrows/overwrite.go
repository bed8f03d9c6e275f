package rawrows

import (
	"fmt"

	"github.com/lookupgen/lookupgen/runtime/schema"
)

// CheckKeepsColumns refuses to overwrite a table that has a stored column which the job does not write.
func CheckKeepsColumns(written *schema.Table, stored []string) error {
	isWritten := make([]bool, len(stored))
	for _, c := range written.Columns {
		if at, _ := schema.Find(c.Path()[0], stored); at >= 0 {
			isWritten[at] = true
		}
	}
	for at, name := range stored {
		if !isWritten[at] {
			return fmt.Errorf("overwriting it would lose its column %s; "+
				"write that column too, use an update, or write to another table", name)
		}
	}
	return nil
}
