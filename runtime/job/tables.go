package job

import (
	"context"
	"os"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/flow"
)

// opening is a joined table that is being opened beside the others.
type opening struct {
	table flow.Joined
	// waiting and err are set before done is closed.
	done    chan struct{}
	waiting int
	err     error
	// turn is closed once the tables before it are open, or one of them has failed.
	turn        chan struct{}
	isAbandoned bool
	cancel      context.CancelFunc
}

// openTables opens the joined tables that are not open yet, several at once, as a load has parts that use one core.
// The first error, and the order of the warnings, are those of opening one after another.
func (r *run) openTables(ctx context.Context) (err error) {
	var all []*opening
	for _, table := range r.Tables[len(r.tables):] {
		all = append(all, &opening{table: table, done: make(chan struct{}), turn: make(chan struct{})})
	}
	started, options := 0, r.options
	for n, o := range all {
		for ; started < min(n+options.Threads, len(all)) && err == nil; started++ {
			if started > n && isPipe(all[started].table) {
				break
			}
			options.MayBeMissing = slices.Contains(r.mayBeMissing, all[started].table)
			all[started].start(ctx, options)
		}
		if n == started {
			break
		}
		if err != nil {
			o.abandon()
			continue
		}
		close(o.turn)
		<-o.done
		err = o.err
		if err == nil {
			r.observe(func() { r.tables = append(r.tables, o.table) })
			// A worker for each that may be waiting for a store keeps the cores busy.
			r.options.Workers += o.waiting
		}
	}
	if err == nil && r.flags.BatchRows == 0 && r.options.Workers == r.options.Threads && r.Waiting == nil {
		r.options.BatchRows = cachedBatchRows
	}
	return err
}

// isPipe reports whether a table may wait for a writer, which nothing can interrupt. It is opened only in its turn.
func isPipe(table flow.Joined) bool {
	return slices.ContainsFunc(table.Files(), func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || !info.Mode().IsRegular()
	})
}

// start opens the table. Its context lasts as long as ctx, since a table may go on to follow its source.
func (o *opening) start(ctx context.Context, options flow.Options) {
	ctx, o.cancel = context.WithCancel(ctx)
	warn := options.Warn
	options.Warn = func(format string, args ...any) {
		<-o.turn
		if !o.isAbandoned {
			warn(format, args...)
		}
	}
	go func() {
		defer close(o.done)
		o.waiting, o.err = o.table.Open(ctx, options)
	}()
}

// abandon gives up a table, as an earlier one has failed.
func (o *opening) abandon() {
	o.isAbandoned = true
	close(o.turn)
	o.cancel()
	<-o.done
	if o.err == nil {
		_ = o.table.Close() // It was only read.
	}
}
