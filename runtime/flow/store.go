package flow

import (
	"context"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Store is a table of the spec in the place where it is kept.
type Store interface {
	Table() *schema.Table
	// Settings lists what the store takes. Each becomes a flag.
	Settings() []*setting.Setting
}

// Joined is a table that stages consult while the stream runs.
type Joined interface {
	Store
	// Open makes it ready for the first row. It returns how many workers may be waiting for it at once.
	Open(ctx context.Context, options Options) (waiting int, err error)
	// Close follows an Open that succeeded, once no worker runs.
	Close() error
}

// Local is a store of files on this machine.
type Local interface {
	// Files returns those that it would read or write now.
	Files() []string
}

// FilesOf returns those of any store.
func FilesOf(store Store) []string {
	if local, ok := store.(Local); ok {
		return local.Files()
	}
	return nil
}
