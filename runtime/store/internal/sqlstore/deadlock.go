package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/lookupgen/lookupgen/runtime/internal/retry"
	"github.com/lookupgen/lookupgen/runtime/store/internal/endpoint"
)

// Two links of a run may reach one server. If a statement of one waits for a lock of the other, it waits for good,
// since the other commits only after that statement. The server sees no deadlock in that, so the job looks for it.

// session is where a link's transaction runs.
type session struct {
	server string
	id     uint64
	// output is the name of the sink that began the transaction.
	output string
}

func (l *link) hasRivals() bool { return l.all != nil && len(l.all.list) > 1 }

// noteSession follows the start of a transaction. Behind a pooler, each may have another session.
func (s *sink) noteSession(ctx context.Context) error {
	rows, err := s.exec(ctx, s.driver.Session)
	if err != nil {
		return err
	}
	id, err := strconv.ParseUint(rows[0][1], 10, 64)
	s.session.Store(&session{server: rows[0][0], id: id, output: s.table.Name})
	return err
}

// watched runs a step, and ends it if it waits for another link.
func (s *sink) watched(ctx context.Context, step func() error) error {
	if !s.hasRivals() {
		return step()
	}
	w := &watcher{store: s.driver.newStore(s.table), link: s.link}
	watching, stop := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		w.watch(watching)
	}()
	err := step()
	stop()
	<-done
	const cause = "which this job writes in another transaction; give both the same url, so that they share one"
	switch {
	case err != nil && w.blocker != nil:
		return fmt.Errorf("it waits for a lock of %s, %s", w.blocker.output, cause)
	case w.suspect != nil && errors.As(err, new(retry.Transient)):
		return fmt.Errorf("%w\nIt may have waited for a lock of %s, %s", err, w.suspect.output, cause)
	}
	return err
}

// watcher asks the server what a link waits for.
type watcher struct {
	*store
	link *link
	// conn is nil until there is something to ask.
	conn Conn
	// blocker is the session that the link was found to wait for. suspect is one that it may wait for, if the server
	// would not tell.
	blocker, suspect *session
}

func (w *watcher) watch(ctx context.Context) {
	defer w.disconnect()
	for retry.Sleep(ctx, time.Second) == nil {
		own := w.link.session.Load()
		rivals := w.rivalsOf(own)
		if rivals == nil {
			continue
		}
		err := endpoint.Timed(ctx, w.table, func(ctx context.Context) error { return w.look(ctx, own, rivals) })
		if err != nil && ctx.Err() == nil {
			w.suspect = rivals[0]
			w.disconnect()
		}
	}
}

func (w *watcher) disconnect() {
	if w.conn != nil {
		_ = w.conn.Close() // It has no transaction.
		w.conn = nil
	}
}

// rivalsOf returns the run's other transactions on the server of a session, which may be nil.
func (w *watcher) rivalsOf(own *session) (rivals []*session) {
	for _, l := range w.link.all.list {
		if other := l.session.Load(); l != w.link && own != nil && other != nil && other.server == own.server {
			rivals = append(rivals, other)
		}
	}
	return rivals
}

// look cancels the statement of a session that waits for a rival, be it through the sessions of others. The server
// does the cancelling, so the statement's own answer still tells whether it took effect.
func (w *watcher) look(ctx context.Context, own *session, rivals []*session) (err error) {
	if w.conn == nil {
		if w.conn, err = w.connect(ctx); err != nil {
			return err
		}
	}
	waiting := []uint64{own.id}
	for i := 0; i < len(waiting); i++ {
		blockers, err := w.conn.Select(ctx, fmt.Sprintf(w.driver.Blockers, waiting[i]))
		if err != nil {
			return err
		}
		for _, row := range blockers {
			id, _ := strconv.ParseUint(row[0], 10, 64)
			if at := slices.IndexFunc(rivals, func(rival *session) bool { return rival.id == id }); at >= 0 {
				w.blocker = rivals[at]
				_, err := w.conn.Select(ctx, fmt.Sprintf(w.driver.Cancel, own.id))
				return err
			}
			if !slices.Contains(waiting, id) {
				waiting = append(waiting, id)
			}
		}
	}
	return nil
}
