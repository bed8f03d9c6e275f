package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/replace"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/rawrows"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// A server is trusted with replace_where only as far as it is sure to answer as the job would. If that is the whole
// condition, one statement deletes the rows. Otherwise the server lists the values of the rows that may be meant, each
// with a digest; the job tests those values, and deletes the rows that have the digests which passed.

// ReplacingSink is Sink for a table of which an overwrite deletes only the rows for which a condition is true.
func (d *Driver) ReplacingSink(table *schema.Table, where *replace.Condition) flow.Sink {
	s := d.newSink(table)
	s.replacer = &replacer{sink: s, where: where, tester: where.NewTester(table)}
	return replace.Guarded(s, where)
}

// replacer finds and deletes the stored rows of a condition, on its sink's connection.
type replacer struct {
	sink   *sink
	where  *replace.Condition
	tester *replace.Tester

	// query has the columns that the condition names, and the predicates that the server tests. args has their values.
	query      *sqltext.Query
	statements sqltext.Replacement
	args       []string
	// isExact is set if the predicates are true of exactly the rows of the condition.
	isExact bool
}

// digestsAtOnce is how many stored values are tested together, and how many digests a statement may list.
const digestsAtOnce = 1000

// inspect plans the statements, once the sink has found the live columns.
func (r *replacer) inspect() error {
	written := r.sink.table
	named := &schema.Table{Name: written.Name, Settings: written.Settings, Bound: written.Bound}
	for _, c := range r.tester.Columns {
		named.Columns = append(named.Columns, *c)
		if err := checkRead(named, c, r.sink.query.Live[c.Name]); err != nil {
			return fmt.Errorf("replace_where must read the stored rows: %w", err)
		}
	}
	r.query = &sqltext.Query{Table: named, Live: r.sink.query.Live}
	offered, values := bind(r.query)
	r.isExact, r.args = r.where.IsBound, nil
	var predicates []schema.Predicate
	var speller Parameters
	for i, p := range offered.Predicates {
		declared, live := named.Column(p.Column).Type, r.query.Live[p.Column]
		spelled, at := speller.spell(r.sink.driver, values[i], 0, declared, live, p.Operator)
		if at != held || !findsAll(declared, live, spelled) {
			continue
		}
		predicates = append(predicates, p)
		r.args = append(r.args, strings.Clone(spelled))
		r.isExact = r.isExact && (declared.Kind != schema.String || live.Bytewise && live.Type != "name")
	}
	r.isExact = r.isExact && len(predicates) == len(written.Bound)
	r.query = r.query.With(predicates)
	r.statements = r.sink.driver.Dialect.Replacement(r.query)
	return nil
}

// findsAll reports whether the server, comparing a live column with a value, finds every row that the job would.
func findsAll(declared schema.Type, live *sqltext.Live, spelled string) bool {
	switch {
	case declared.Kind == schema.String:
		// MySQL refuses to compare a column with a character that its character set lacks.
		isASCII := !strings.ContainsFunc(spelled, func(r rune) bool { return r > unicode.MaxASCII })
		return live.Kind == schema.String && (isASCII || live.Charset == "" || live.Charset == "utf8mb4")
	case declared.IsNumber():
		return live.Digits >= 0 && live.Digits <= declared.Scale && declared.Scale <= 30 &&
			live.Type != "year" && live.Type != "bit" && live.Type != "oid"
	case declared.IsTimestamp():
		return declared.Precision >= 6 || live.Digits >= 0 && live.Digits <= declared.Precision
	}
	return slices.Contains([]schema.Kind{schema.Date, schema.Bool, schema.UUID}, declared.Kind)
}

// errFound ends a survey at its first find.
var errFound = errors.New("a row was found")

// findsAny reports whether the condition is true of any stored row.
func (r *replacer) findsAny(ctx context.Context) (bool, error) {
	if !r.isExact {
		err := r.survey(ctx, func(*Texts) error { return errFound })
		if errors.Is(err, errFound) {
			return true, nil
		}
		return false, err
	}
	noColumns := &sqltext.Query{Table: new(schema.Table)}
	rows, err := r.sink.conn.Stream(ctx, noColumns, r.statements.FindAny(), r.args)
	if err != nil {
		return false, r.sink.failure(err)
	}
	_, err = rows.Next()
	if err == io.EOF {
		return false, r.sink.failure(rows.Close())
	}
	return true, r.sink.failure(errors.Join(err, rows.Close()))
}

// survey calls take with the digests of the stored values for which the condition is true, some at a time.
func (r *replacer) survey(ctx context.Context, take func(digests *Texts) error) error {
	s := r.sink
	rows, err := s.conn.Stream(ctx, r.query, r.statements.Survey(), r.args)
	if err != nil {
		return s.failure(err)
	}
	defer func() { _ = rows.Close() }() // Next has returned any error of the query.
	const afterDigest = 1
	reader := s.driver.newStore(r.query.Table)
	decoder := rawrows.NewDecoder(r.query.Table, reader.fields(r.query, afterDigest))
	digests := &Texts{Width: 1}
	for {
		values, err := rows.Next()
		if err == io.EOF {
			return r.test(digests, take)
		} else if err != nil {
			return s.failure(err)
		}
		if err := decoder.Append(r.tester.Vectors, values); err != nil {
			return fmt.Errorf("replace_where cannot be tested on a stored row: %w", err)
		}
		digests.Append(value.View(values[0]))
		if digests.Len() < digestsAtOnce {
			continue
		}
		if err := r.test(digests, take); err != nil {
			return err
		}
	}
}

// test passes on the digests of the tester's rows that are replaced, if there are any, and empties both.
func (r *replacer) test(digests *Texts, take func(*Texts) error) error {
	defer digests.Reset()
	replaced, err := r.tester.Replaced()
	if err != nil || len(replaced) == 0 {
		return err
	}
	passed := &Texts{Width: 1}
	passed.Gather(&digests.Bytes, replaced)
	return take(passed)
}

// deleteRows deletes the rows of the condition within the sink's transaction, and returns how many there were.
func (r *replacer) deleteRows(ctx context.Context) (int64, error) {
	if r.isExact {
		return r.delete(ctx, r.statements.Delete())
	}
	// The connection is busy until the survey has ended, so its digests wait.
	var spool disk.Spool[[]byte]
	defer spool.Close()
	var listed []string
	found := 0
	err := r.survey(ctx, func(digests *Texts) error {
		found += digests.Len()
		for i := 0; i < digests.Len() && found <= digestsAtOnce; i++ {
			listed = append(listed, digests.At(i))
		}
		return spool.Put(digests.pack())
	})
	switch {
	case err != nil || found == 0:
		return 0, err
	case found <= digestsAtOnce:
		return r.delete(ctx, r.statements.DeleteListed(found), listed...)
	}
	return r.deleteStaged(ctx, &spool)
}

func (r *replacer) deleteStaged(ctx context.Context, digests *disk.Spool[[]byte]) (int64, error) {
	s, statements := r.sink, r.statements.DeleteStaged()
	if _, err := s.exec(ctx, statements.Create); err != nil {
		return 0, err
	}
	err := digests.Drain(func(packed []byte) error {
		return s.timed(ctx, func(ctx context.Context) error {
			return s.conn.Write(ctx, statements.Staged, unpackTexts(packed, 1), false)
		})
	})
	if err != nil {
		return 0, err
	}
	deleted, err := r.delete(ctx, statements.Delete)
	if err != nil {
		return 0, err
	}
	_, err = s.exec(ctx, statements.Drop)
	return deleted, err
}

// delete has no timeout, as it takes as long as the table is large.
func (r *replacer) delete(ctx context.Context, statement string, digests ...string) (int64, error) {
	deleted, err := r.sink.conn.Delete(ctx, statement, slices.Concat(r.args, digests))
	return deleted, r.sink.failure(err)
}
