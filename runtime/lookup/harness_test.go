package lookup_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/memory"
	"github.com/lookupgen/lookupgen/runtime/key"
	"github.com/lookupgen/lookupgen/runtime/lookup"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// users is a table, with the methods that would be generated for it. Only a change log has records.
type users struct {
	id, since     column.Fixed[int64]
	name, records column.Bytes
}

func (u *users) Vectors() []column.Vector { return []column.Vector{&u.id, &u.name, &u.since} }

func (u *users) keys(b *flow.Batch, keys *key.Batch) {
	for row := range b.Len {
		if u.id.IsNull(row) {
			keys.Null()
		} else {
			keys.Word(key.IntWord(u.id.At(row)))
		}
	}
}

func usersTable(settings setting.Values) *schema.Table {
	return &schema.Table{Name: "users", Settings: settings, Columns: []schema.Column{
		{Name: "id", Type: schema.Of(schema.Int64)},
		{Name: "name", Type: schema.Of(schema.String)},
		{Name: "since", Type: schema.TimestampOf(0), Format: "epoch"},
	}}
}

// named returns the filter that keeps the users whose name passes a test.
func named(passes func(string) bool) func(*users, *flow.Batch, []int32) []int32 {
	return func(u *users, b *flow.Batch, kept []int32) []int32 {
		for row := range b.Len {
			if passes(u.name.At(row)) {
				kept = append(kept, int32(row))
			}
		}
		return kept
	}
}

func open(t *testing.T, table flow.Joined) error {
	t.Helper()
	options := flow.Options{Threads: 2, Workers: 2, BatchRows: 2, Memory: memory.NewPool(64 << 20), Warn: t.Logf}
	if _, err := table.Open(t.Context(), options); err != nil {
		return err
	}
	t.Cleanup(func() {
		if err := table.Close(); err != nil {
			t.Error(err)
		}
	})
	return nil
}

// worker is one worker's side of a job with one join.
type worker struct {
	flow.Batch
	stream, found users
}

const null = -1

// join joins a batch of ids. It spells the result as ID=NAME, or else the error.
func join[T any](
	t *testing.T, w *worker, kind lookup.Kind, finder lookup.Finder[T], of func(*T) *users, ids ...int64,
) string {
	w.Columns = []column.Vector{&w.stream.id}
	w.Reset()
	for _, id := range ids {
		w.stream.id.Put(id, id != null)
	}
	w.Number(len(ids))
	w.MaxRows, w.Snapshots = 3, nil
	stage := lookup.Join[T]{
		Alias: "users", Kind: kind, Keys: func(keys *key.Batch) { w.stream.keys(&w.Batch, keys) },
		Append: func(table *T, rows []int32) { w.found.name.Gather(&of(table).name, rows) }, Into: &w.found,
	}.Over(finder)
	var joined []string
	err := stage(t.Context(), &w.Batch, func() error {
		for row := range w.Len {
			name := ""
			if !w.found.name.IsNull(row) {
				name = w.found.name.At(row)
			}
			joined = append(joined, fmt.Sprintf("%d=%s", ids[w.Positions[row]], name))
		}
		return nil
	})
	if err != nil {
		return err.Error()
	}
	return strings.Join(joined, " ")
}

func itself(u *users) *users { return u }

// at returns the times of a batch whose rows all have one time.
func (w *worker) at(time int64, strict bool) lookup.RowTimes {
	return lookup.RowTimes{Strict: strict, Append: func(times *column.Fixed[int64]) {
		times.Values = slices.Repeat([]int64{time}, w.Len)
	}}
}

func expect(t *testing.T, about, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s: it is %q, and should be %q", about, got, want)
	}
}

func expectError(t *testing.T, err any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(err), part) {
			t.Errorf("the error is %q, and should have %q", fmt.Sprint(err), part)
		}
	}
}
