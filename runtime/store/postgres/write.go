package postgres

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/sqlstore"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// withDetail adds what the server says of the row at fault.
func withDetail(err error) error {
	if refusal := new(pgconn.PgError); errors.As(err, &refusal) && refusal.Detail != "" {
		return fmt.Errorf("%w: %.300s", err, refusal.Detail)
	}
	return err
}

var dialect = sqltext.Postgres

// upsertFrom returns the statement that takes rows from a source with the table's columns.
func upsertFrom(q *sqltext.Query, source string) string {
	var assignments []string
	for i, name := range dialect.Names(q) {
		// An integer of the key is the same already, and the server refuses to assign an identity.
		if c := q.Columns[i]; !slices.Contains(q.Key, c.Name) || !schema.Of(q.Live[c.Name].Kind).IsInteger() {
			assignments = append(assignments, name+" = excluded."+name)
		}
	}
	action := "nothing"
	if assignments != nil {
		action = "update set " + strings.Join(assignments, ", ")
	}
	names, key := strings.Join(dialect.Names(q), ", "), strings.Join(dialect.KeyNames(q), ", ")
	// The rows lie in the order in which they were copied.
	return fmt.Sprintf("insert into %s (%s) overriding system value select distinct on (%s) %[2]s from %[4]s order "+
		"by %[3]s, ctid desc on conflict (%[3]s) do %[5]s",
		dialect.TableName(q.Settings), names, key, source, action)
}

func (c *conn) Check(ctx context.Context, q *sqltext.Query, upsert bool) error {
	if !upsert {
		return nil
	}
	_, err := c.Exec(ctx, "explain "+upsertFrom(q, dialect.TableName(q.Settings)+" as staged"))
	if refusal := new(pgconn.PgError); errors.As(err, &refusal) && refusal.Code == "42P10" {
		refusal.Message = "upsert needs a primary key or a unique index on exactly " + strings.Join(q.Key, ", ")
	}
	return err
}

// stagedFor names the temporary table through which rows are upserted into a table.
func (c *conn) stagedFor(table string) string {
	if !slices.Contains(c.upserted, table) {
		c.upserted = append(c.upserted, table)
	}
	return fmt.Sprint("pg_temp.lookupgen_staged_", slices.Index(c.upserted, table))
}

func (c *conn) Write(ctx context.Context, q *sqltext.Query, rows *sqlstore.Texts, upsert bool) error {
	names, into := strings.Join(dialect.Names(q), ", "), dialect.TableName(q.Settings)
	if upsert {
		staged := c.stagedFor(into)
		// It lasts for one transaction, so that a pooler may hand out another session for the next.
		create := fmt.Sprintf(
			"create temporary table if not exists %s on commit drop as select %s from %s with no data", staged,
			names, into)
		if _, err := c.Exec(ctx, create); err != nil {
			return err
		}
		into = staged
	}
	c.copied = appendCopy(c.copied[:0], q, rows)
	_, err := c.CopyFrom(ctx, bytes.NewReader(c.copied), fmt.Sprintf("copy %s (%s) from stdin", into, names))
	if err != nil || !upsert {
		return withDetail(err)
	}
	return withDetail(c.PgConn.Exec(ctx, upsertFrom(q, into)+"; truncate "+into).Close())
}

// appendCopy appends rows in COPY's text format.
func appendCopy(dst []byte, q *sqltext.Query, rows *sqlstore.Texts) []byte {
	isBytes := make([]bool, rows.Width)
	for i, c := range q.Columns {
		isBytes[i] = q.Live[c.Name].Kind == schema.Bytes
	}
	for first := 0; first < rows.Len(); first += rows.Width {
		for i := range rows.Width {
			switch text := rows.At(first + i); {
			case rows.IsNull(first + i):
				dst = append(dst, `\N`...)
			case isBytes[i]:
				dst = hex.AppendEncode(append(dst, `\\x`...), value.Raw(text))
			default:
				dst = appendEscaped(dst, text)
			}
			dst = append(dst, '\t')
		}
		dst[len(dst)-1] = '\n'
	}
	return dst
}

func appendEscaped(dst []byte, text string) []byte {
	const special, letters = "\\\t\n\r", `\tnr`
	for {
		at := strings.IndexAny(text, special)
		if at < 0 {
			return append(dst, text...)
		}
		dst = append(dst, text[:at]...)
		dst = append(dst, '\\', letters[strings.IndexByte(special, text[at])])
		text = text[at+1:]
	}
}
