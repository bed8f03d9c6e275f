package storetest

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/lookup"
)

// lookUp sends each request to one reader, one after another, and returns all the rows that they find.
func (t *table) lookUp(requests ...[]int64) (rows []Row, err error) {
	store := t.store.Lookup(t.describe(connector.Lookup))
	t.resolve(store)
	readers, err := store.Check(t.Context(), t.options())
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	if readers < 1 {
		return nil, fmt.Errorf("the store asks for %d readers", readers)
	}
	reader, err := store.NewReader(t.Context())
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, reader.Close()) }()
	for _, ids := range requests {
		found, err := t.request(reader, ids)
		if err != nil {
			return nil, err
		}
		rows = append(rows, found...)
	}
	return rows, nil
}

// request also checks that each row comes with the ordinal of the key that found it.
func (t *table) request(reader lookup.Reader, ids []int64) (rows []Row, err error) {
	keys := new(Keys)
	for _, id := range ids {
		keys.ID.Append(id)
	}
	cursor, err := reader.Lookup(t.Context(), keys, len(ids))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, cursor.Close()) }()
	columns := new(Columns)
	for {
		ordinal, err := cursor.Next(columns.Vectors())
		if err == io.EOF {
			return rows, nil
		}
		if err != nil {
			return nil, err
		}
		row := columns.at(len(rows))
		if row.ID != ids[ordinal] {
			t.Errorf("the row %d came for the key %d", row.ID, ids[ordinal])
		}
		rows = append(rows, row)
	}
}

func testLookupEqualsScan(t *table) {
	rows := newRows(1, 100, 400)
	t.load(rows)
	if t.store.Source != nil {
		scanned, err := t.scan(t.newSource())
		t.must(err)
		t.compare("a scan", scanned, rows)
	}
	// The keys are in no order, and some are below and above every stored one.
	var ids []int64
	for _, id := range rand.New(rand.NewPCG(1, 2)).Perm(500) {
		ids = append(ids, int64(id))
	}
	onlyMisses := []int64{math.MinInt64, -1, math.MaxInt64}
	got, err := t.lookUp(ids[:1], ids[1:300], onlyMisses, ids[300:])
	t.must(err)
	t.compare("lookups of every key", got, rows)
}
