package redis

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/redis/rueidis"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/lookup"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/rawrows"
	"github.com/lookupgen/lookupgen/runtime/text"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// reader sends a request's keys in one pipeline.
type reader struct {
	*store
	client  rueidis.Client
	columns []*schema.Column
	// fields are the names to fetch of a hash. sources has, for each column, its place among them.
	fields  []string
	sources []int
	// inKey finds the columns of the template among the parameters.
	inKey []keyPart
	// parameters has, for each column, its position among the parameters, or -1.
	parameters []int
	row        *text.Row
	speller    text.Writer
	// watchesReplication is set if each request also asks whether the server is cut off from a primary.
	watchesReplication bool
	// decoded counts the JSON values that absences has not been told of.
	decoded int

	params []column.Vector
	keys   []string
	// found has, for each key that exists, where its JSON or its fields start in values.
	found  []int
	values column.Bytes
	next   int
}

const absent = -1

func newReader(s *store, client rueidis.Client) *reader {
	parameters := s.table.Parameters()
	r := &reader{
		store: s, client: client, columns: s.table.Read(), inKey: s.keyParts(parameters),
		row: text.NewRow(s.table.Read(), nil),
	}
	for _, c := range r.columns {
		at := slices.IndexFunc(parameters, func(p *schema.Column) bool { return p.Name == c.Name })
		r.parameters = append(r.parameters, at)
		if name := c.Path()[0]; at < 0 && !slices.Contains(r.fields, name) {
			r.fields = append(r.fields, name)
		}
		r.sources = append(r.sources, slices.Index(r.fields, c.Path()[0]))
	}
	return r
}

func (r *reader) Lookup(ctx context.Context, params column.Set, n int) (lookup.Cursor, error) {
	r.params = params.Vectors()
	r.keys = r.keys[:0]
	r.found = slices.Repeat([]int{absent}, n)
	r.next = 0
	r.values.Reset()
	all := make([]int, n)
	var key strings.Builder // It holds every key, one after another.
	for row := range all {
		start := key.Len()
		r.writeKey(&key, r.inKey, r.params, row, &r.speller)
		r.keys = append(r.keys, key.String()[start:])
		all[row] = row
	}
	if r.isJSON {
		return cursor{r}, r.send(ctx, all, func(key string) rueidis.Completed {
			return r.client.B().Get().Key(key).Build()
		}, r.takeString)
	}
	if r.fields != nil {
		some := func(key string) rueidis.Completed { return r.client.B().Hmget().Key(key).Field(r.fields...).Build() }
		if err := r.send(ctx, all, some, r.takeFields); err != nil {
			return nil, err
		}
	}
	// HMGET answers alike for no hash and for one without these fields. HGETALL tells them apart, in one step.
	unsure := slices.DeleteFunc(all, func(row int) bool { return r.found[row] != absent })
	return cursor{r}, r.send(ctx, unsure, func(key string) rueidis.Completed {
		return r.client.B().Hgetall().Key(key).Build()
	}, r.takeHash)
}

func (r *reader) send(
	ctx context.Context, rows []int, command func(key string) rueidis.Completed,
	take func(rueidis.RedisResult) (exists bool, err error),
) error {
	commands := make([]rueidis.Completed, len(rows))
	for i, row := range rows {
		commands[i] = command(r.keys[row])
	}
	if r.watchesReplication && len(rows) > 0 {
		commands = append(commands, r.askReplication())
	}
	replies := r.client.DoMulti(ctx, commands...)
	if len(replies) > len(rows) {
		if err := r.checkReplication(replies[len(rows)]); err != nil {
			return err
		}
	}
	for i, reply := range replies[:len(rows)] {
		start := r.values.Len()
		exists, err := take(reply)
		if exists {
			r.found[rows[i]] = start
		}
		if err != nil {
			if _, isRefusal := rueidis.IsRedisErr(err); isRefusal {
				err = fmt.Errorf("the key %s: %w", value.Excerpt(r.keys[rows[i]]), err)
			}
			return r.failure(err)
		}
	}
	return nil
}

func (r *reader) takeString(reply rueidis.RedisResult) (exists bool, err error) {
	stored, err := reply.ToString()
	if rueidis.IsRedisNil(err) {
		return false, nil
	}
	r.values.Append(stored)
	return true, err
}

func (r *reader) takeFields(reply rueidis.RedisResult) (exists bool, err error) {
	messages, err := reply.ToArray()
	for i := 0; i < len(messages) && err == nil; i++ {
		var stored string
		if !messages[i].IsNil() {
			stored, err = messages[i].ToString()
			exists = true
		}
		r.values.Put(stored, !messages[i].IsNil())
	}
	return exists, err
}

func (r *reader) takeHash(reply rueidis.RedisResult) (exists bool, err error) {
	hash, err := reply.AsStrMap()
	for _, name := range r.fields {
		stored, known := hash[name]
		r.values.Put(stored, known)
	}
	return len(hash) > 0, err
}

func (r *reader) Close() error {
	r.client.Close()
	return nil
}

type cursor struct{ reader *reader }

func (c cursor) Next(into []column.Vector) (ordinal int, err error) {
	r := c.reader
	for ; r.next < len(r.found); r.next++ {
		if r.found[r.next] == absent {
			continue
		}
		ordinal = r.next
		r.next++
		if err := r.decode(into, ordinal); err != nil {
			return 0, fmt.Errorf("the key %s: %w", value.Excerpt(r.keys[ordinal]), err)
		}
		return ordinal, nil
	}
	return 0, io.EOF
}

func (c cursor) Close() error {
	c.reader.reportAbsences()
	return nil
}

// decode takes the key's own columns from the request, as a value need not hold them.
func (r *reader) decode(into []column.Vector, ordinal int) (err error) {
	r.row.Clear()
	r.row.Begin()
	found := r.found[ordinal]
	if r.isJSON {
		r.decoded++
		if err = r.row.Scan(r.values.At(found)); err == nil && !utf8.ValidString(r.values.At(found)) {
			err = errors.New("its value is not UTF-8")
		}
	}
	for i := 0; i < len(r.columns) && err == nil; i++ {
		c, cell := r.columns[i], r.row.At(i)
		if at := r.parameters[i]; at >= 0 {
			into[i].AppendRange(r.params[at], ordinal, ordinal+1)
			continue
		}
		if !r.isJSON && !r.values.IsNull(found+r.sources[i]) {
			raw := rawrows.At(&r.values, found+r.sources[i])
			if c.Type.Kind == schema.Bytes && c.Format == "" {
				err = rawrows.AppendBytes(into[i], raw)
				continue
			}
			err = rawrows.SetCell(cell, raw)
			if c.Meta == schema.Absence {
				err = nil
			}
		}
		if c.Meta == schema.Absence {
			into[i].(*column.Fixed[bool]).Put(text.Absent(cell))
		} else {
			cell.AppendTo(into[i])
		}
	}
	return errors.Join(err, r.row.Err())
}
