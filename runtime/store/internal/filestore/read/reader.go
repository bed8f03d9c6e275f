package read

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/internal/checkpoint"
)

// reader implements flow.Reader. It reads one file after another.
type reader struct {
	*source
	progress *progress
	watcher  *watcher // nil unless the path is followed
	waiting  []entry

	current *Object
	// state is the current file, and the position that its reading starts at.
	state fileState
	next  func() (format.Split, error)

	done  atomic.Int64
	total int64
	// measured finds total once a checkpoint has had its say, so that no file which was read is asked for its size.
	measured sync.Once

	mutex sync.Mutex
	// open has the files whose splits are not all released. mutex guards it.
	open map[*Object]bool
}

func (r *reader) measure() {
	for _, e := range r.waiting {
		if e.IsCommitted() {
			r.total += e.Bytes
		} else if !r.IsLocal() { // asking for the size would take a request for each file
			r.total = 0
			return
		} else if info, err := os.Stat(e.Path); err == nil && info.Mode().IsRegular() {
			r.total += info.Size()
		}
	}
}

func (r *reader) Caps() flow.ReaderCaps {
	return flow.ReaderCaps{
		Resumable: r,
		Advance:   func(s flow.Split, position int64) { s.(*split).advance(position) },
		IsAtEnd:   r.isAtEnd,
	}
}

// Resume implements flow.Resumable.
func (r *reader) Resume(from *checkpoint.Checkpoint, name string, token []byte) (err error) {
	if err = r.progress.restore(from, name, token); err == nil && r.watcher == nil {
		r.waiting, err = r.progress.unread(r.waiting)
		r.progress.keepTouched()
	}
	return err
}

// Save implements flow.Resumable.
func (r *reader) Save() (any, error) { return r.progress.save() }

func (r *reader) Next(ctx context.Context) (flow.Split, error) {
	for {
		split, err := r.nextListed(ctx)
		switch {
		case split != nil || err != nil:
			return split, err
		case r.watcher == nil:
			return nil, io.EOF
		}
		if r.waiting, err = r.watcher.look(ctx); err != nil {
			return nil, err
		}
	}
}

// nextListed returns the next split of the files that have been listed, or nil.
func (r *reader) nextListed(ctx context.Context) (flow.Split, error) {
	r.measured.Do(r.measure)
	for r.current == nil {
		if len(r.waiting) == 0 {
			return nil, nil
		}
		listed := r.waiting[0]
		r.waiting = r.waiting[1:]
		if r.progress.resumed == nil && r.RulesOutFile(listed.File) {
			r.progress.skip(listed)
			return emptySplit{count: func(t *flow.Tally) { t.FilesSkipped++ }}, nil
		}
		if err := r.start(listed); err != nil {
			return nil, err
		}
	}
	for {
		part, err := r.next()
		err = cmp.Or(r.progress.checkUnchanged(r.current), err)
		if err == nil {
			r.state.normalizeNext(part.End())
		}
		switch {
		case err == io.EOF:
			return r.finish()
		case err != nil || ctx.Err() != nil:
			return nil, cmp.Or(err, ctx.Err())
		case part.End() <= r.state.Next:
			part.Release()
		case r.RulesOutGroup(part):
			return &split{
				emptySplit{count: func(t *flow.Tally) { t.GroupsSkipped++ }}, r.progress, r.state, part.End(),
			}, nil
		default:
			return &split{part, r.progress, r.state, part.End()}, nil
		}
	}
}

// start makes a file the current one, unless it is empty. An empty file is not noted in the progress, so it is read
// once it has something.
func (r *reader) start(listed entry) (err error) {
	// A job that does not follow may have the checkpoint of one that did.
	known, _ := r.progress.find(listed.Path)
	listed.isGrowing = r.follows() && r.mayGrow(listed) || known != nil && known.Growth != nil
	listed.isWatched = listed.isGrowing || r.follows() && r.IsLocal() && !listed.IsCommitted()
	listed.mayBeEmpty = listed.mayBeEmpty && known == nil && r.progress.resumed == nil
	o, err := openObject(listed, &r.done)
	if err != nil {
		return err
	}
	if listed.mayBeEmpty && o.isEmpty() {
		if r.watcher != nil {
			r.watcher.empty[listed.Path] = true
		}
		return o.close()
	}
	r.current = o
	r.mutex.Lock()
	r.open[r.current] = true
	r.mutex.Unlock()
	if r.state, err = r.progress.begin(r.current, listed); err == nil {
		r.next, err = r.Splits(o)
	}
	return err
}

// finish returns the split whose release closes the current file, once its other splits are done with.
func (r *reader) finish() (flow.Split, error) {
	o := r.current
	r.current = nil
	finished, err := r.progress.end(o)
	if err != nil {
		return nil, err
	}
	return emptySplit{release: func() {
		r.progress.finish(finished)
		r.mutex.Lock()
		defer r.mutex.Unlock()
		delete(r.open, o)
		_ = o.close() // it was only read
	}}, nil
}

func (r *reader) isAtEnd() bool { return r.watcher != nil && r.watcher.atEnd.Load() }

func (r *reader) Progress() (done, total int64) {
	r.measured.Do(r.measure)
	return r.done.Load(), r.total
}

func (r *reader) Close() (err error) {
	if r.watcher != nil {
		r.watcher.warnOfUnended(true)
	}
	for o := range r.open {
		err = errors.Join(err, o.close())
	}
	return err
}

// split is a part of a file, less the rows that an earlier run has consumed.
type split struct {
	flow.Split
	progress *progress
	state    fileState
	end      int64
}

func (s *split) Read(b *flow.Batch, set column.Set, limit int64, emit func() error) error {
	wasRead := func(position int64) bool { return position < s.state.Next }
	wasRejected := func(reject flow.Reject) bool { return wasRead(reject.Position) }
	return s.Split.Read(b, set, limit, func() error {
		// Forget also drops the rows that are rejected now, whose keys a live table needs.
		if s.state.Next > 0 &&
			(slices.ContainsFunc(b.Positions, wasRead) || slices.ContainsFunc(b.Tally.Rejects, wasRejected)) {
			b.Forget(wasRead)
		}
		return emit()
	})
}

func (s *split) advance(position int64) { s.progress.advance(s.state, position) }

func (s *split) Release() {
	s.advance(s.end)
	s.Split.Release()
}

// emptySplit is a split without rows.
type emptySplit struct {
	count   func(*flow.Tally)
	release func()
}

func (emptySplit) Count() int64 { return 0 }

func (e emptySplit) Read(b *flow.Batch, _ column.Set, _ int64, _ func() error) error {
	if e.count != nil {
		e.count(&b.Tally)
	}
	return nil
}

func (e emptySplit) Release() {
	if e.release != nil {
		e.release()
	}
}
