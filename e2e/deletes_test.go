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
type inMemory struct {
	table.Metadata
	t       *testing.T
	version int
}

func newInMemory(t *testing.T, dir string, columns *iceberg.Schema, properties iceberg.Properties) *inMemory {
	t.Helper()
	metadata, err := table.NewMetadata(columns, iceberg.UnpartitionedSpec, table.UnsortedSortOrder,
		dir+"/warehouse/default/t", properties)
	must(t, err)
	return &inMemory{Metadata: metadata, t: t}
}

// commit also saves the table where a job's filesystem catalog finds it.
func (c *inMemory) commit(change func(*table.Transaction) error) {
	c.t.Helper()
	loaded, _ := c.LoadTable(c.t.Context(), table.Identifier{"default", "t"})
	txn := loaded.NewTransaction()
	must(c.t, change(txn))
	_, err := txn.Commit(c.t.Context())
	must(c.t, err)
	encoded, err := json.Marshal(c.Metadata)
	must(c.t, err)
	c.version++
	writeFile(c.t, c.Location(), fmt.Sprintf("metadata/v%d.metadata.json", c.version), string(encoded))
}

func (c *inMemory) LoadTable(_ context.Context, name table.Identifier) (*table.Table, error) {
	return table.New(name, c.Metadata, "", io.LoadFSFunc(nil, c.Location()), c), nil
}

func (c *inMemory) CommitTable(
	_ context.Context, _ table.Identifier, _ []table.Requirement, updates []table.Update,
) (_ table.Metadata, _ string, err error) {
	c.Metadata, err = table.UpdateTableMetadata(c.Metadata, updates, "")
	return c.Metadata, "", err
}

var idAndKind = iceberg.NewSchema(0, iceberg.NestedField{ID: 1, Name: "id", Type: iceberg.Int64Type{}},
	iceberg.NestedField{ID: 2, Name: "kind", Type: iceberg.Int32Type{}})

func TestEveryKindOfDeleteIsApplied(t *testing.T) {
	t.Parallel()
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
		c := newInMemory(t, dir, idAndKind, iceberg.Properties{
			"format-version": version, "write.delete.mode": "merge-on-read",
		})
		c.commit(func(txn *table.Transaction) error {
			return txn.Append(ctx, records(idAndKind,
				`[{"id":1,"kind":1},{"id":2,"kind":2},{"id":3},{"id":4,"kind":4},{"id":5,"kind":5}]`), nil)
		})
		c.commit(func(txn *table.Transaction) error {
			return txn.Delete(ctx, iceberg.EqualTo(iceberg.Reference("id"), int64(4)), nil)
		})
		c.commit(func(txn *table.Transaction) error {
			return txn.CommitEqualityDeletes(ctx, []int{2},
				array.IterFromReader(records(iceberg.NewSchema(0, idAndKind.Field(1)), `[{"kind":2},{}]`)), nil)
		})
		c.commit(func(txn *table.Transaction) error {
			return txn.Append(ctx, records(idAndKind, `[{"id":6,"kind":2}]`), nil)
		})
		if runJob(t, dir, "commits/back-iceberg") != "1\n5\n6\n" {
			t.Errorf("version %s: the ids are %s", version, runJob(t, dir, "commits/back-iceberg"))
		}
		if version == "2" {
			resumesFromProperties(t, dir, c)
		}
	}
}

// resumesFromProperties gives a table the fixture's, which say that it holds the second commit of the fixtures'
// checkpoint.
func resumesFromProperties(t *testing.T, dir string, c *inMemory) {
	t.Helper()
	var stored iceberg.Properties
	must(t, json.Unmarshal([]byte(readFile(t, "testdata", "properties-v1.json")), &stored))
	must(t, os.CopyFS(dir+"/state", os.DirFS("testdata/checkpoint-v1")))
	writeFile(t, dir, "in-0.csv", "id,kind\n")
	for _, message := range []string{"does not hold its commit 2", "days/2.csv was read in part", "format version 9"} {
		if r := tryJob(t, dir, "commits/iceberg-plain", "--checkpoint", "state", "--t.write",
			"append"); !strings.Contains(r.stderr, message) {
			t.Errorf("it should say %q: %s", message, r.stderr)
		}
		c.commit(func(txn *table.Transaction) error { return txn.SetProperties(stored) })
		stored["lookupgen.version"] = "9"
	}
}

func init() {
	addSpec("commits/iceberg-plain",
		`{version: 1, name: land, from: s, into: t, tables: {s: {file: {path: in-*.csv}, columns: {id: int64}}, t: {`+
			inWarehouse+`}}}`)
}

var (
	importedJob = addSpec("iceberg/imported",
		`{version: 1, name: i, rejects: {path: rejects}, tables: {t: {`+inWarehouse+`, columns: {id: int64, n: int64}}},
  update: {table: t, set: {n: "nullif(id, 1)"}, add: {twice: id * 2}}}`)
	widenedJob = addSpec("iceberg/widened", `{version: 1, name: w, tables: {t: {`+inWarehouse+
		`, columns: {ratio: float64}}}, update: {table: t, set: {ratio: 0.1}}}`)
)

func TestAnImportedFileGetsFieldIDsAndKeepsToItsTable(t *testing.T) {
	needDuck(t)
	t.Parallel()
	dir := t.TempDir()
	duck(t, dir, "copy (select i as id, 7::bigint as n, 0.5::float as ratio from range(3) t(i)) to 'old.parquet'")
	c := newInMemory(t, dir, iceberg.NewSchema(0, iceberg.NestedField{ID: 1, Name: "id", Type: iceberg.Int64Type{}},
		iceberg.NestedField{
			ID: 2, Name: "n", Type: iceberg.Int64Type{},
		}, iceberg.NestedField{ID: 3, Name: "ratio", Type: iceberg.Float32Type{}}), nil)
	c.commit(func(txn *table.Transaction) error {
		return txn.AddFiles(t.Context(), []string{dir + "/old.parquet"}, nil, false)
	})
	c.commit(func(txn *table.Transaction) error {
		return txn.UpdateSchema(true, true).UpdateColumn([]string{"n"}, table.ColumnUpdate{
			Required: iceberg.Optional[bool]{Val: true, Valid: true},
		}).
			UpdateColumn([]string{"ratio"}, table.ColumnUpdate{
				FieldType: iceberg.Optional[iceberg.Type]{Val: iceberg.Float64Type{}, Valid: true},
			}).Commit()
	})
	if r := tryJob(t, dir, widenedJob); r.status != 1 || !strings.Contains(r.stderr, "widened") {
		t.Errorf("exit status %d: %s", r.status, r.stderr)
	}
	runJob(t, dir, importedJob)
	const written = "'warehouse/default/t/data/*.parquet'"
	if got := duck(t, dir,
		"select (select list(field_id) from parquet_schema("+written+
			") where type is not null)::text, list([n, twice] order by id)::text from "+
			written); got != "[1, 2, 3, 4]\t[[0, 0], [7, NULL], [2, 4]]" {
		t.Errorf("its ids and rows are %s", got)
	}
}
