package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/io"
	"github.com/apache/iceberg-go/table"
)

// inMemory is a catalog of one table. PyIceberg writes no deletes, so iceberg-go's own writers make them here.
type inMemory struct{ table.Metadata }

func (c *inMemory) LoadTable(_ context.Context, name table.Identifier) (*table.Table, error) {
	return table.New(name, c.Metadata, "", io.LoadFSFunc(nil, c.Location()), c), nil
}

func (c *inMemory) CommitTable(_ context.Context, _ table.Identifier, _ []table.Requirement, updates []table.Update) (_ table.Metadata, _ string, err error) {
	c.Metadata, err = table.UpdateTableMetadata(c.Metadata, updates, "")
	return c.Metadata, "", err
}

func TestEveryKindOfDeleteIsApplied(t *testing.T) {
	t.Parallel()
	columns := iceberg.NewSchema(0, iceberg.NestedField{ID: 1, Name: "id", Type: iceberg.Int64Type{}}, iceberg.NestedField{ID: 2, Name: "kind", Type: iceberg.Int32Type{}})
	records := func(of *iceberg.Schema, rows string) array.RecordReader {
		shape, err := table.SchemaToArrowSchema(of, nil, true, false)
		must(t, err)
		record, _, err := array.RecordFromJSON(memory.DefaultAllocator, shape, strings.NewReader(rows))
		must(t, err)
		reader, err := array.NewRecordReader(shape, []arrow.RecordBatch{record})
		must(t, err)
		return reader
	}
	for _, version := range []string{"2", "3"} { // whose deletes by position are files of Parquet, and vectors
		dir, ctx := t.TempDir(), t.Context()
		metadata, err := table.NewMetadata(columns, iceberg.UnpartitionedSpec, table.UnsortedSortOrder, dir+"/warehouse/default/t", iceberg.Properties{"format-version": version, "write.delete.mode": "merge-on-read"})
		must(t, err)
		c := &inMemory{metadata}
		commit := func(change func(*table.Transaction) error) {
			loaded, _ := c.LoadTable(ctx, table.Identifier{"default", "t"})
			txn := loaded.NewTransaction()
			must(t, change(txn))
			_, err := txn.Commit(ctx)
			must(t, err)
		}
		commit(func(txn *table.Transaction) error {
			return txn.Append(ctx, records(columns, `[{"id":1,"kind":1},{"id":2,"kind":2},{"id":3},{"id":4,"kind":4},{"id":5,"kind":5}]`), nil)
		})
		commit(func(txn *table.Transaction) error {
			return txn.Delete(ctx, iceberg.EqualTo(iceberg.Reference("id"), int64(4)), nil)
		})
		commit(func(txn *table.Transaction) error {
			return txn.CommitEqualityDeletes(ctx, []int{2}, array.IterFromReader(records(iceberg.NewSchema(0, columns.Field(1)), `[{"kind":2},{}]`)), nil)
		})
		commit(func(txn *table.Transaction) error {
			return txn.Append(ctx, records(columns, `[{"id":6,"kind":2}]`), nil)
		})
		save := func(version int) {
			encoded, err := json.Marshal(c.Metadata)
			must(t, err)
			writeFile(t, c.Location(), fmt.Sprintf("metadata/v%d.metadata.json", version), string(encoded))
		}
		if save(1); runJob(t, dir, "commits/back-iceberg") != "1\n5\n6\n" {
			t.Errorf("version %s: the ids are %s", version, runJob(t, dir, "commits/back-iceberg"))
		}
		if version == "2" {
			resumesFromProperties(t, dir, func(stored iceberg.Properties, next int) {
				commit(func(txn *table.Transaction) error { return txn.SetProperties(stored) })
				save(next)
			})
		}
	}
}

// resumesFromProperties gives a table the fixture's, which say that it holds the second commit of the fixtures' checkpoint.
func resumesFromProperties(t *testing.T, dir string, set func(iceberg.Properties, int)) {
	t.Helper()
	var stored iceberg.Properties
	must(t, json.Unmarshal([]byte(readFile(t, "testdata", "properties-v1.json")), &stored))
	must(t, os.CopyFS(dir+"/state", os.DirFS("testdata/checkpoint-v1")))
	writeFile(t, dir, "in-0.csv", "id,kind\n")
	for i, message := range []string{"does not hold its commit 2", "days/2.csv was read in part", "format version 2"} {
		if r := tryJob(t, dir, "commits/iceberg-plain", "--checkpoint", "state", "--t.write", "append"); !strings.Contains(r.stderr, message) {
			t.Errorf("it should say %q: %s", message, r.stderr)
		}
		set(stored, i+2)
		stored["lookupgen.version"] = "2"
	}
}

func init() {
	addSpec("commits/iceberg-plain", `{version: 1, name: land, from: s, into: t, tables: {s: {file: {path: in-*.csv}, columns: {id: int64}}, t: {`+inWarehouse+`}}}`)
}
