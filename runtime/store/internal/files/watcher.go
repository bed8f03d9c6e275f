package files

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/retry"
)

// watcher finds the files that keep arriving at a path.
type watcher struct {
	source *source
	ledger *ledger
	// sighted has each new file as the last listing found it.
	sighted map[string]mark
	atEnd   atomic.Bool
	// warn is nil after the first listing.
	warn func(string, ...any)
}

// A new file is taken once two listings agree on it, or it is as old as settledAfter. That spares
// most files that are written in place, though only a rename is sure to.
const listEvery, settledAfter = 200 * time.Millisecond, 2 * time.Second

// wait returns some new files, in the order of their names.
func (w *watcher) wait(ctx context.Context) ([]entry, error) {
	every := listEvery
	if !w.source.isHere() { // where each listing is paid for
		every = 2 * time.Second
	}
	for {
		started := time.Now()
		entries, err := w.source.list()
		if errors.As(err, new(errNothing)) && w.warn != nil && len(w.ledger.known) == 0 && setting.Idle.In(w.source.table.Settings) > 0 {
			w.warn("%v; once %s is idle, rows will leave as misses", err, w.source.table.Name)
		} else if errors.As(err, new(errNothing)) && w.warn != nil && !w.source.isHere() {
			w.warn("%v; waiting for some", err)
		}
		if w.warn = nil; err == nil || errors.As(err, new(errNothing)) {
			entries, err = w.ledger.unread(entries)
		} else if disk.IsMissing(err) { // a folder went while it was being listed
			entries, err = nil, nil
		}
		entries = w.settled(entries)
		folder, _ := doublestar.SplitPattern(filepath.ToSlash(w.source.path()))
		_, unreachable := w.source.on.Stat(folder)
		if w.atEnd.Store(len(entries)+len(w.sighted) == 0 && err == nil && unreachable == nil); len(entries) > 0 || err != nil {
			return entries, err
		}
		if err := retry.Sleep(ctx, max(every, 10*time.Since(started))); err != nil { // a large folder is listed less often
			return nil, err
		}
	}
}

// settled returns the entries up to the first that may still be being written. An empty file is passed over until it has something.
func (w *watcher) settled(entries []entry) (ready []entry) {
	before, blocked := w.sighted, false
	w.sighted = map[string]mark{}
	for _, e := range entries {
		if e.recorded <= 0 && w.source.isHere() { // an object appears whole
			info, err := os.Stat(e.path)
			if err != nil || info.Size() == 0 {
				continue
			}
			last := before[e.path]
			w.sighted[e.path] = mark{Size: info.Size(), Modified: info.ModTime().UnixNano()}
			blocked = blocked || !last.isOf(info) && time.Since(info.ModTime()) < settledAfter
		}
		if !blocked {
			ready = append(ready, e)
		}
	}
	return ready
}
