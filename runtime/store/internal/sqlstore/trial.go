package sqlstore

import (
	"context"
	"slices"

	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

func (s *sink) replacesRows() bool { return s.replaces }

func (s *sink) isTrialOfUpsert() bool { return s.options.IsTrial && s.mode() == "upsert" }

// checkTrial finds whether a row that a trial of an upsert has held back would replace a stored row. All are tested
// before any is written, so that a key which the trial itself repeats does not count.
func (s *sink) checkTrial(ctx context.Context) error {
	err := s.held.Each(func(packed []byte) (err error) {
		if !s.replaces {
			s.replaces, err = s.hasStoredKey(ctx, unpackTexts(packed, len(s.table.Columns)))
		}
		return err
	})
	if err == nil && s.isShared() && s.hasEntered { // The next sink's keys have other columns.
		_, err = s.exec(ctx, s.keyStatements().Drop)
	}
	return err
}

func (s *sink) keyStatements() sqltext.Update {
	return s.driver.Dialect.Update(&sqltext.Query{Table: sqltext.Narrowed(s.table, nil), Live: s.query.Live})
}

// hasStoredKey leaves the comparison to the server, whose collation decides what an upsert replaces.
func (s *sink) hasStoredKey(ctx context.Context, rows *Texts) (isStored bool, err error) {
	if err := s.begin(ctx); err != nil {
		return false, err
	}
	statements := s.keyStatements()
	err = s.timed(ctx, func(ctx context.Context) error {
		found, err := s.stage(ctx, statements, s.keysOf(rows))
		if err != nil {
			return err
		}
		isStored = found != "0"
		_, err = s.conn.Exec(ctx, statements.Clear)
		return err
	})
	return isStored, err
}

func (s *sink) keysOf(rows *Texts) *Texts {
	var positions []int
	for _, name := range s.table.Key {
		positions = append(positions,
			slices.IndexFunc(s.table.Columns, func(c schema.Column) bool { return c.Name == name }))
	}
	keys := &Texts{Width: len(positions)}
	for first := 0; first < rows.Len(); first += rows.Width {
		for _, at := range positions {
			keys.Append(rows.At(first + at))
		}
	}
	return keys
}

// stage copies rows to the temporary table, and returns the count of the stored rows that their keys find.
func (s *sink) stage(ctx context.Context, statements sqltext.Update, rows *Texts) (found string, err error) {
	if _, err := s.conn.Exec(ctx, statements.Create); err != nil {
		return "", err
	}
	if err := s.conn.Write(ctx, statements.Staged, rows, false); err != nil {
		return "", err
	}
	counted, err := s.conn.Exec(ctx, statements.Count)
	if err != nil {
		return "", err
	}
	return counted[0][0], nil
}
