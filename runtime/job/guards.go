package job

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
)

// claimOutput lets a sink lock its table before the job reads that same table.
func (r *run) claimOutput(ctx context.Context) error {
	claim := r.Sink.Caps().Claim
	if claim == nil {
		return nil
	}
	stores := r.stores()
	isRead, err := claim(ctx, r.options, stores[:len(stores)-1])
	if isRead {
		r.rejects.onlyCopy = r.Sink.Table().Name
	}
	return err
}

// replacesRows reports whether the commit under way is known to replace or delete stored rows.
func (r *run) replacesRows() bool {
	replaces := r.Sink.Caps().Replaces
	return replaces != nil && replaces()
}

// checkTrial refuses a run with --limit that would replace or delete stored rows.
func (r *run) checkTrial() error {
	if r.options.IsTrial && r.replacesRows() {
		return setting.Misusef("--limit is for trying a job out, and this run would replace rows of %s; "+
			"write somewhere else, or leave --limit out", r.Sink.Table().Name)
	}
	return nil
}

// checkSomeRowPassed refuses to replace stored rows with the nothing that is left when every row was rejected.
func (r *run) checkSomeRowPassed() error {
	if r.rejects.count == 0 || r.rejects.count < r.tally.Read || !r.replacesRows() {
		return nil
	}
	first := r.rejects.first
	return fmt.Errorf("every row was rejected, so %s keeps the rows that it had\nthe first: %s: %s",
		r.Sink.Table().Name, first.At, first.Message)
}

// checkNothingWaits fails a job that was stopped with rows waiting for their versions, if nothing keeps those rows.
func (r *run) checkNothingWaits() error {
	waiting := r.waitingRows()
	if waiting == 0 || r.checkpoint != nil {
		return nil
	}
	outcome := "the other rows are committed"
	if r.commits == 0 {
		outcome = "nothing was committed"
	}
	return fmt.Errorf("stopped with %s still waiting for versions, which only --checkpoint would have kept; %s",
		counted(waiting, "row", "rows"), outcome)
}

// markEssential makes the columns that are written essential, if they take the place of stored values.
func (r *run) markEssential() {
	if r.rejects.onlyCopy == "" && !upserts(r.Sink) {
		return
	}
	for _, store := range r.stores() {
		columns := store.Table().Columns
		for i := range columns {
			columns[i].Essential = columns[i].Essential || columns[i].Written
		}
	}
}

func upserts(sink flow.Sink) bool {
	for _, definition := range sink.Settings() {
		if definition.Name == connector.Write.Name {
			given := sink.Table().Settings[definition.Name]
			return slices.Contains(given, "upsert") || given == nil && definition.Default == "upsert"
		}
	}
	return false
}

// checkEssential returns an error if no record of the stream, or of a table that is looked up, has had an essential
// field.
func (r *run) checkEssential() error {
	err := r.tally.CheckEssential(r.Stream.Table())
	for _, table := range r.opened {
		err = cmp.Or(err, table.CheckFields())
	}
	return err
}

// checkFields stops the job if no row of the stream has had an essential field, and warns once of any other such field.
func (r *run) checkFields() error {
	if err := r.checkEssential(); err != nil {
		return err
	}
	if !r.hasWarned && r.tally.Read > 0 {
		r.hasWarned = true
		r.tally.WarnOfAbsent(r.Stream.Table().Name, r.progress.warn)
	}
	return nil
}
