package sqlstore

import (
	"context"
	"strconv"

	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// ensureBookkeeping creates, if it is missing, a table in which commits record themselves.
func (s *Sink) ensureBookkeeping(ctx context.Context, table *schema.Table) error {
	_, err := s.describe(ctx, table, func() error { return nil })
	return err
}

// checkVersion refuses a row of such a table that a newer job has written.
func checkVersion(table, stored string, known int) error {
	if version, _ := strconv.Atoi(stored); version > known {
		return disk.TooNew(table+" has", version, known)
	}
	return nil
}
