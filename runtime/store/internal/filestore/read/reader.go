package read

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/internal/checkpoint"
)

type reading struct {
	*source
	ledger  *ledger
	watcher *watcher // nil unless the path is followed
	waiting []entry

	current *Object
	// mark is the current file, and the position that its reading starts at.
	mark mark
	next func() (format.Split, error)

	done  atomic.Int64
	total int64

	mutex sync.Mutex
	open  map[*Object]bool
}

func (r *reading) measure() {
	r.total = 0
	for _, e := range r.waiting {
		if e.IsCommitted() {
			r.total += e.Bytes
		} else if !r.IsLocal() { // which would take a request for each
			r.total = 0
			return
		} else if info, err := os.Stat(e.Path); err == nil && info.Mode().IsRegular() {
			r.total += info.Size()
		}
	}
}

func (r *reading) Caps() flow.ReaderCaps {
	return flow.ReaderCaps{
		Resumable: r,
		Advance:   func(s flow.Split, position int64) { s.(*split).Consumed(position) },
		IsAtEnd:   r.IsAtEnd,
	}
}

// Resume implements flow.Resumable.
func (r *reading) Resume(from *checkpoint.Checkpoint, name string, token []byte) (err error) {
	if err = r.ledger.restore(from, name, token); err == nil && r.watcher == nil {
		r.waiting, err = r.ledger.unread(r.waiting)
		r.measure()
	}
	return err
}

// Save implements flow.Resumable.
func (r *reading) Save() (any, error) { return r.ledger.save() }

func (r *reading) Next(ctx context.Context) (_ flow.Split, err error) {
	for r.current == nil {
		if len(r.waiting) == 0 && r.watcher != nil {
			r.waiting, err = r.watcher.wait(ctx)
		} else if len(r.waiting) == 0 {
			err = io.EOF
		}
		if err != nil {
			return nil, err
		}
		listed := r.waiting[0]
		r.waiting = r.waiting[1:]
		if r.ledger.resumed == nil && r.RulesOutFile(listed.File) {
			r.ledger.pass(listed)
			return empty{count: func(t *flow.Tally) { t.FilesSkipped++ }}, nil
		}
		if err := r.start(listed); err != nil {
			return nil, err
		}
	}
	for {
		part, err := r.next()
		err = cmp.Or(r.ledger.checkUnchanged(r.current), err)
		if err == nil {
			r.mark.countLike(part.End())
		}
		switch {
		case err == io.EOF:
			return r.finish()
		case err != nil || ctx.Err() != nil:
			return nil, cmp.Or(err, ctx.Err())
		case part.End() <= r.mark.Next:
			part.Release()
		case r.RulesOutGroup(part):
			return &split{empty{count: func(t *flow.Tally) { t.GroupsSkipped++ }}, r.ledger, r.mark, part.End()}, nil
		default:
			return &split{part, r.ledger, r.mark, part.End()}, nil
		}
	}
}

// start makes a file the current one, unless it is empty. That is not noted in the ledger, so it is read once it has
// something.
func (r *reading) start(listed entry) (err error) {
	// A job that does not follow may have the checkpoint of one that did.
	known, _ := r.ledger.find(listed.Path)
	listed.isGrowing = r.follows() && r.mayGrow(listed) || known != nil && known.Growth != nil
	listed.isWatched = listed.isGrowing || r.follows() && r.IsLocal() && !listed.IsCommitted()
	listed.mayBeEmpty = listed.mayBeEmpty && known == nil && r.ledger.resumed == nil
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
	if r.mark, err = r.ledger.begin(r.current, listed); err == nil {
		r.next, err = r.Splits(o)
	}
	return err
}

// finish returns the split whose release closes the current file, once its other splits are done with.
func (r *reading) finish() (flow.Split, error) {
	o := r.current
	r.current = nil
	finished, err := r.ledger.end(o)
	if err != nil {
		return nil, err
	}
	return empty{release: func() {
		r.ledger.finish(finished)
		r.mutex.Lock()
		defer r.mutex.Unlock()
		delete(r.open, o)
		_ = o.close() // it was only read
	}}, nil
}

func (r *reading) IsAtEnd() bool { return r.watcher != nil && r.watcher.atEnd.Load() }

func (r *reading) Progress() (done, total int64) { return r.done.Load(), r.total }

func (r *reading) Close() (err error) {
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
	ledger *ledger
	mark   mark
	end    int64
}

func (s *split) Read(b *flow.Batch, set column.Set, limit int64, emit func() error) error {
	return s.Split.Read(b, set, limit, func() error {
		if s.mark.Next > 0 {
			b.Forget(func(position int64) bool { return position < s.mark.Next })
		}
		return emit()
	})
}

func (s *split) Consumed(position int64) { s.ledger.advance(s.mark, position) }

func (s *split) Release() {
	s.Consumed(s.end)
	s.Split.Release()
}

// empty is a split without rows.
type empty struct {
	count   func(*flow.Tally)
	release func()
}

func (empty) Count() int64 { return 0 }

func (e empty) Read(b *flow.Batch, _ column.Set, _ int64, _ func() error) error {
	if e.count != nil {
		e.count(&b.Tally)
	}
	return nil
}

func (e empty) Release() {
	if e.release != nil {
		e.release()
	}
}
