package sqlstore

import (
	"context"
	"strconv"

	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// ensureBookkeeping creates the table of epochs or of offsets, unless it exists.
func (s *sink) ensureBookkeeping(ctx context.Context, table *schema.Table) error {
	_, err := s.describe(ctx, table, func() error { return nil })
	return err
}

// checkVersion refuses a row of either table that a newer job has written.
func checkVersion(table, stored string, known int) error {
	if version, _ := strconv.Atoi(stored); version > known {
		return disk.TooNew(table+" has", version, known)
	}
	return nil
}
