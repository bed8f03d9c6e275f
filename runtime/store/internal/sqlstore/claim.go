package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/store/internal/endpoint"
	"github.com/lookupgen/lookupgen/runtime/store/internal/rawrows"
)

// Footprint is what a name on a server stands for, however the URL and the name are spelled.
type Footprint struct {
	// Server tells one running server from another. Lineage, if it is known, is the same for a primary and its
	// replicas.
	Server, Lineage string
	IsReplica       bool
	// Tables identifies the stored tables behind the name. It is empty if there is no such name.
	Tables []string
	// IsOpaque is set if a view on the way may read other tables, which the server does not tell.
	IsOpaque bool
	// Columns are the columns of Tables that the server does not compute.
	Columns []string
	// Dependents are the other tables whose rows the server deletes or changes when a row of Tables is deleted.
	Dependents []string
	// Parents identifies the tables that the foreign keys of Tables refer to.
	Parents []string
	// CascadesFrom has those of Parents from which a delete reaches the rows of Tables, to delete or change them.
	CascadesFrom []string
}

// isAmong reports whether some tables include one of its own.
func (f *Footprint) isAmong(tables []string) bool {
	return slices.ContainsFunc(f.Tables, func(table string) bool { return slices.Contains(tables, table) })
}

func (f *Footprint) refersToItself() bool { return f.isAmong(f.Parents) }

func (f *Footprint) sharesTableWith(other *Footprint) bool {
	return f.isAmong(other.Tables)
}

// reads is how a job reads the table that it writes.
type reads struct {
	direct, fromReplica bool
	// opaqueView names a view that the job reads, and that may or may not read the table.
	opaqueView string
}

func (r reads) isOnSameServer() bool { return r.direct || r.opaqueView != "" }

// describe starts the message of a refusal.
func (r reads) describe() string {
	if r.direct {
		return "this job reads it too"
	}
	return "the server does not tell whether " + r.opaqueView + " is a view of it"
}

// footprint asks the server on a connection of its own.
func (s *store) footprint(ctx context.Context) (f *Footprint, err error) {
	err = endpoint.Timed(ctx, s.table, func(ctx context.Context) error {
		conn, err := s.connect(ctx)
		if err != nil {
			return err
		}
		f, err = conn.Footprint(ctx, s.table.Settings)
		return s.failure(errors.Join(err, conn.Close()))
	})
	if err != nil {
		return nil, fmt.Errorf("table %s: %w", s.table.Name, err)
	}
	return f, nil
}

// identify serves flow.SinkCaps.
func (s *sink) identify(ctx context.Context) (tables []string, err error) {
	own := s.stored // Only the link's own connection sees a table that its transaction has made.
	if own == nil {
		if own, err = s.footprint(ctx); err != nil {
			return nil, err
		}
	}
	for _, table := range own.Tables {
		tables = append(tables, fmt.Sprintf("%q %q", own.Server, table))
	}
	return tables, nil
}

// findReads compares the sink's table with each other table that is on the same kind of server.
func (s *sink) findReads(ctx context.Context, others []flow.Store) (found reads, err error) {
	var own *Footprint
	for _, other := range others {
		if !slices.Contains(other.Settings(), s.driver.URL.Setting) {
			continue
		}
		if own == nil {
			if own, err = s.footprint(ctx); err != nil || own.Tables == nil {
				return found, err
			}
		}
		read, err := s.driver.newStore(other.Table()).footprint(ctx)
		switch {
		case err != nil:
			return found, err
		case read.Server == own.Server:
			found.direct = found.direct || read.sharesTableWith(own)
			if read.IsOpaque {
				found.opaqueView = other.Table().Name
			}
		case read.IsReplica && read.Lineage == own.Lineage:
			found.fromReplica = found.fromReplica || read.sharesTableWith(own)
		}
	}
	return found, nil
}

// claim finds the sink's link. It locks the table if the job overwrites it and also reads it, under whatever name.
func (s *sink) claim(ctx context.Context, options flow.Options, read []flow.Store) (isRead bool, err error) {
	s.join(options, s.server())
	overwrites, addsColumns := s.mode() == "overwrite", connector.AddsColumns(s.table.Settings)
	if !overwrites && !addsColumns {
		return false, nil
	}
	found, err := s.findReads(ctx, read)
	if err == nil && addsColumns && found.isOnSameServer() && !options.DryRun {
		err = endpoint.Writing(s.table, s.growBeforeReading(ctx, options))
	}
	if !overwrites {
		return false, err
	}
	if found.fromReplica {
		return true, endpoint.Writing(s.table, errors.New("this job reads it from a replica, which may be behind, "+
			"so overwriting it could lose rows; read it from the primary"))
	}
	if err != nil || !found.isOnSameServer() {
		return false, err
	}
	s.options = options
	return true, endpoint.Writing(s.table, s.lockForOverwrite(ctx, found))
}

// lockForOverwrite starts the first commit's transaction, and refuses a table that would lose more than its old rows.
func (s *sink) lockForOverwrite(ctx context.Context, found reads) error {
	s.isOpen = true
	if err := s.beginAlone(ctx); err != nil {
		return err
	}
	s.isClaimed = true
	s.hasEntered = true
	// This takes as long as the other writers do, and in MySQL as the table is large.
	lock := func() error { return s.failure(s.conn.LockOutWriters(ctx, s.table.Settings)) }
	if err := s.watched(ctx, lock); err != nil {
		return err
	}
	// The table is looked at only now, as one of those writers may have added a column.
	var own *Footprint
	err := s.timed(ctx, func(ctx context.Context) (err error) {
		own, err = s.conn.Footprint(ctx, s.table.Settings)
		return err
	})
	if err != nil {
		return err
	}
	if err := s.checkNothingIsLost(own); err != nil {
		return fmt.Errorf("%s, and %w", found.describe(), err)
	}
	return nil
}

// beginAlone connects and starts the transaction, unless another sink of the link has. It notes the session, as the
// links of later sinks are not known yet.
func (s *sink) beginAlone(ctx context.Context) error {
	if s.inTransaction {
		return nil
	}
	if err := s.reconnect(ctx); err != nil {
		return err
	}
	s.inTransaction = true
	if err := s.timed(ctx, s.conn.BeginAlone); err != nil {
		return err
	}
	return s.noteSession(ctx)
}

// checkNothingIsLost refuses an overwrite that would lose more than the table's old rows.
func (s *sink) checkNothingIsLost(own *Footprint) error {
	if err := rawrows.CheckKeepsColumns(s.table, own.Columns); err != nil {
		return err
	}
	if own.Dependents != nil {
		return fmt.Errorf("overwriting it would delete or change the rows of %s that refer to it; "+
			"use an update or an upsert", own.Dependents[0])
	}
	return nil
}
