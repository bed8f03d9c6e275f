package e2e

import (
	"bytes"
	"encoding/binary"
	"path/filepath"
	"testing"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"
)

func init() {
	for _, mode := range updateModes {
		addSpec("indexes/"+mode, `{version: 1, name: change, tables: {t: {`+ledgerFile+
			`, columns: {id: int64, stock: int64, tags: list<int64>}}},
  update: {table: t, where: id % 9 = 0 and id < 50000, mode: `+mode+`, set: {stock: -id, tags: t.tags}, add: {`+mode+
			`: "if(id > 30000, 'n' || id, null)"}}}`)
	}
}

// writeIndexed has pyarrow write two row groups with page indexes.
func writeIndexed(t *testing.T, dir string) {
	t.Helper()
	pyarrow(t, dir, "parquet", `
ids = range(90_000)
rows = pa.table({"id": ids, "stock": ids, "tags": [[i] * (i % 3) for i in ids]})
pq.write_table(rows, "t/a.parquet", write_page_index=True, data_page_size=8192, row_group_size=50_000)`)
}

func decodeAt(t *testing.T, file []byte, offset int64, into any) (length int) {
	t.Helper()
	rest := bytes.NewReader(file[offset:])
	must(t, thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(rest)).Decode(into))
	return len(file[offset:]) - rest.Len()
}

func footerOf(t *testing.T, file []byte) (footer meta.FileMetaData, start int64) {
	t.Helper()
	start = int64(len(file)) - 8 - int64(binary.LittleEndian.Uint32(file[len(file)-8:]))
	decodeAt(t, file, start, &footer)
	return footer, start
}

// countIndexes returns how many chunks of a dataset have page indexes and how many have none. It holds each index to
// the pages.
func countIndexes(t *testing.T, dir string) (indexed, plain int) {
	t.Helper()
	names, err := filepath.Glob(filepath.Join(dir, "t/*.parquet"))
	must(t, err)
	for _, name := range names {
		file := []byte(readFile(t, "", name))
		footer, _ := footerOf(t, file)
		for _, group := range footer.RowGroups {
			for _, chunk := range group.Columns {
				if chunk.OffsetIndexOffset == 0 && chunk.ColumnIndexOffset == 0 {
					plain++
					continue
				}
				indexed++
				checkIndexes(t, file, chunk, group.NumRows)
			}
		}
	}
	return indexed, plain
}

func checkIndexes(t *testing.T, file []byte, chunk meta.ColumnChunk, rows int64) {
	t.Helper()
	var offsets meta.OffsetIndex
	var bounds meta.ColumnIndex
	path := chunk.MetaData.PathInSchema
	if decodeAt(t, file, chunk.OffsetIndexOffset, &offsets) != int(chunk.OffsetIndexLength) ||
		decodeAt(t, file, chunk.ColumnIndexOffset, &bounds) != int(chunk.ColumnIndexLength) ||
		len(bounds.NullPages) != len(offsets.PageLocations) {
		t.Fatalf("the indexes of %s do not have their lengths, or do not agree", path)
	}
	next, values := chunk.MetaData.DataPageOffset, int64(0)
	for i, page := range offsets.PageLocations {
		var header meta.PageHeader
		size := decodeAt(t, file, page.Offset, &header) + int(header.CompressedPageSize)
		entries, isFlat := int64(header.DataPageHeader.V.NumValues), len(path) == 1
		if page.Offset != next || size != int(page.CompressedPageSize) || page.FirstRowIndex >= rows ||
			isFlat && page.FirstRowIndex != values {
			t.Fatalf("page %d of %s is at %d, has %d bytes and follows %d values, but its index says %+v", i, path,
				next, size, values, page)
		}
		if isFlat && bounds.NullPages[i] != (bounds.NullCounts[i] == entries) {
			t.Fatalf("page %d of %s has %d NULLs in %d values, and the wrong flag", i, path,
				bounds.NullCounts[i], entries)
		}
		next, values = next+int64(size), values+entries
	}
	if values != chunk.MetaData.NumValues {
		t.Fatalf("the indexed pages of %s have %d of its %d values", path, values, chunk.MetaData.NumValues)
	}
}

func TestAnUpdateLeavesPageIndexesOnEveryChunk(t *testing.T) {
	t.Parallel()
	for _, mode := range updateModes {
		dir := t.TempDir()
		writeIndexed(t, dir)
		runJob(t, dir, "indexes/"+mode)
		runJob(t, dir, "indexes/"+mode, "compact")
		if indexed, plain := countIndexes(t, dir); indexed < 8 || plain > 0 {
			t.Errorf("after %s, %d chunks have page indexes and %d have none", mode, indexed, plain)
		}
	}
}

func TestAnUpdateMendsAFileThatHasPageIndexesOnSomeChunks(t *testing.T) {
	t.Parallel()
	const id, stock = 0, 1
	for lacking, wantIndexed := range map[int]int{id: 0, stock: 8} {
		dir := t.TempDir()
		writeIndexed(t, dir)
		file := []byte(readFile(t, dir, "t/a.parquet"))
		footer, start := footerOf(t, file)
		chunk := &footer.RowGroups[0].Columns[lacking]
		chunk.OffsetIndexOffset, chunk.OffsetIndexLength, chunk.ColumnIndexOffset, chunk.ColumnIndexLength = 0, 0, 0, 0
		encoded, err := thrift.Marshal(new(thrift.CompactProtocol), &footer)
		must(t, err)
		file = binary.LittleEndian.AppendUint32(append(file[:start], encoded...), uint32(len(encoded)))
		writeFile(t, dir, "t/a.parquet", string(file)+"PAR1")
		runJob(t, dir, "indexes/copy_on_write")
		if indexed, plain := countIndexes(t, dir); indexed != wantIndexed || plain != 8-wantIndexed {
			t.Errorf("where column %d had none, %d chunks have page indexes and %d have none", lacking, indexed, plain)
		}
	}
}
