package read

import (
	"cmp"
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
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
)

// watcher finds the files that keep arriving at a path.
type watcher struct {
	source   *source
	progress *progress
	// sighted has each new file as the last listing found it.
	sighted map[string]sighting
	atEnd   atomic.Bool
	// The files of the last listing have every row that came before upTo, unless their folder was unreachable.
	upTo        time.Time
	unreachable error
	// isHolding is set if that listing left a new file for later.
	isHolding bool
	// listNext is when the next listing is due. It is zero before the first.
	listNext time.Time
	// listingTook is the time of the last. isEager is set if half of all time may go to listings.
	listingTook time.Duration
	isEager     bool
	warn        func(string, ...any)
	// warned has the files whose last lines have been warned of.
	warned map[*fileState]bool
	// empty has the files that held nothing when they were opened.
	empty map[string]bool
}

// sighting is a file that is not taken yet, and when it was first seen.
type sighting struct {
	fileState
	first time.Time
}

const (
	listEvery = 200 * time.Millisecond
	// A new file is taken once two listings agree on it, or it is as old as settledAfter. That keeps the order of most
	// files that are written in place. Text that is still growing by then is taken as far as it goes.
	settledAfter = 2 * time.Second
	// stalledAfter is how long a last line may lack its line break before that is warned of.
	stalledAfter = 10 * time.Second
)

// look waits for the next listing, and returns the files that are new or have grown, in the order of their names.
func (w *watcher) look(ctx context.Context) ([]entry, error) {
	every := listEvery
	if !w.source.IsLocal() { // where each listing is paid for
		every = 2 * time.Second
	}
	if err := retry.Sleep(ctx, time.Until(w.listNext)); err != nil {
		return nil, err
	}
	started := time.Now()
	w.upTo = started
	entries, err := w.list()
	entries = w.settled(entries)
	folder, _ := doublestar.SplitPattern(filepath.ToSlash(w.source.Path()))
	_, w.unreachable = w.source.FS.Stat(folder)
	w.listingTook = time.Since(started)
	w.atEnd.Store(len(entries)+len(w.sighted) == 0 && err == nil && w.unreachable == nil)
	if len(entries) > 0 || err != nil {
		w.listNext = started.Add(listEvery)
		return entries, err
	}
	w.warnOfUnended(false)
	pause := w.listingTook // a large folder is listed less often
	if !w.isEager {
		pause *= 10
	}
	w.listNext = time.Now().Add(max(every, pause))
	return nil, nil
}

// list returns the files that have rows to read.
func (w *watcher) list() ([]entry, error) {
	entries, err := w.source.list()
	hasNoFiles := errors.As(err, new(tablelog.NoFiles))
	if hasNoFiles && w.listNext.IsZero() {
		w.warnOfNothing(err)
	}
	switch {
	case err == nil || hasNoFiles:
		return w.progress.unread(entries)
	case disk.IsMissing(err): // a folder went while it was being listed
		return nil, nil
	}
	return nil, err
}

func (w *watcher) warnOfNothing(err error) {
	if len(w.progress.known)+len(w.progress.history.last) == 0 && setting.Idle.In(w.source.Table().Settings) > 0 {
		w.warn("%v; once %s is idle, rows will leave as misses", err, w.source.Table().Name)
	} else if !w.source.IsLocal() {
		w.warn("%v; waiting for some", err)
	}
}

// warnOfUnended names, once, each file whose last line is not whole, if it has stalled or the job is stopping.
func (w *watcher) warnOfUnended(isStopping bool) {
	for state := range w.progress.needed {
		if state.isUnended() && !w.warned[state] &&
			(isStopping || time.Since(time.Unix(0, state.Modified)) >= stalledAfter) {
			w.warned[state] = true
			w.warn("the last line of %s is not whole: it lacks its line break, or has a quote open, "+
				"and is read once it ends; "+
				"if files are renamed into place once they are whole, set arrives_whole to true", state.Path)
		}
	}
}

// settled returns the entries up to the first new file that may still be being written. An empty file is passed over
// until it has something.
func (w *watcher) settled(entries []entry) (ready []entry) {
	before, blocked, started := w.sighted, false, w.upTo
	w.sighted, w.isHolding = map[string]sighting{}, false
	for _, e := range entries {
		if w.empty[e.Path] && isEmpty(e.File) {
			continue
		}
		delete(w.empty, e.Path)
		_, isKnown := w.progress.find(e.Path)
		if !e.IsCommitted() && w.source.IsLocal() && !isKnown { // an object appears whole
			info, err := os.Stat(e.Path)
			if err != nil || info.Size() == 0 {
				continue
			}
			last := before[e.Path]
			now := sighting{
				fileState{Size: info.Size(), Modified: info.ModTime().UnixNano()}, cmp.Or(last.first, started),
			}
			w.sighted[e.Path] = now
			isStill := last.matches(info) || time.Since(info.ModTime()) >= settledAfter
			isLog := w.source.mayGrow(e) && time.Since(now.first) >= settledAfter
			blocked = blocked || !isStill && !isLog
			if blocked && now.first.Before(w.upTo) {
				w.upTo = now.first
			}
			w.isHolding = blocked
		}
		if !blocked {
			ready = append(ready, e)
		}
	}
	return ready
}
