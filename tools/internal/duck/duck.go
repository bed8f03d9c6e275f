// Package duck opens DuckDB, which is the tests' oracle and the benchmarks' peer.
package duck

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"os"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/duckdb/duckdb-go/v2"
)

// DB is one connection to a database in memory.
type DB struct{ *sql.Conn }

// Open returns a database that works in UTC, and fetches no extension.
func Open(ctx context.Context) (*DB, error) {
	pool, err := sql.Open("duckdb", "?autoinstall_known_extensions=false")
	if err != nil {
		return nil, err
	}
	conn, err := pool.Conn(ctx)
	if err == nil {
		_, err = conn.ExecContext(ctx, "set TimeZone = 'UTC'")
	}
	return &DB{conn}, err
}

func (db *DB) arrow(use func(*duckdb.Arrow) error) error {
	return db.Raw(func(conn any) error {
		bridge, err := duckdb.NewArrowFromConn(conn.(driver.Conn))
		if err != nil {
			return err
		}
		return use(bridge)
	})
}

// ViewArrow makes an Arrow IPC file a view, which can be read once.
func (db *DB) ViewArrow(name, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	reader, err := ipc.NewFileReader(file)
	if err != nil {
		return err
	}
	records := &fileRecords{FileReader: reader}
	return db.arrow(func(bridge *duckdb.Arrow) error {
		_, err := bridge.RegisterView(records, name)
		return err
	})
}

// fileRecords is a file as an array.RecordReader. DuckDB calls it from threads of its own, which an iterator cannot
// bear.
type fileRecords struct {
	*ipc.FileReader
	current arrow.RecordBatch
	done    int
	err     error
}

func (r *fileRecords) Next() bool {
	if r.done == r.NumRecords() {
		return false
	}
	r.current, r.err = r.RecordBatchAt(r.done)
	r.done++
	return r.err == nil
}

func (r *fileRecords) RecordBatch() arrow.RecordBatch { return r.current }
func (r *fileRecords) Record() arrow.RecordBatch      { return r.current }
func (r *fileRecords) Err() error                     { return r.err }
func (*fileRecords) Retain()                          {}
func (*fileRecords) Release()                         {}

// WriteArrow writes the result of a query as an Arrow IPC file.
func (db *DB) WriteArrow(ctx context.Context, query, path string) error {
	return db.arrow(func(bridge *duckdb.Arrow) error {
		records, err := bridge.QueryContext(ctx, query)
		if err != nil {
			return err
		}
		defer records.Release()
		file, err := os.Create(path)
		if err != nil {
			return err
		}
		writer, err := ipc.NewFileWriter(file, ipc.WithSchema(records.Schema()))
		if err != nil {
			return errors.Join(err, file.Close())
		}
		return errors.Join(writeGathered(writer, records), writer.Close(), file.Close())
	})
}

// writeGathered joins DuckDB's small batches into ones of a usual size.
func writeGathered(writer *ipc.FileWriter, records array.RecordReader) error {
	const batchesInOne = 32
	for more := true; more; {
		parts, rows := make([][]arrow.Array, records.Schema().NumFields()), int64(0)
		for n := 0; n < batchesInOne && more; n++ {
			more = records.Next()
			if more {
				rows += records.RecordBatch().NumRows()
				for i, column := range records.RecordBatch().Columns() {
					column.Retain()
					parts[i] = append(parts[i], column)
				}
			}
		}
		if err := writeJoined(writer, records.Schema(), parts, rows); err != nil {
			return err
		}
	}
	return records.Err()
}

func writeJoined(writer *ipc.FileWriter, schema *arrow.Schema, parts [][]arrow.Array, rows int64) (err error) {
	if rows == 0 {
		return nil
	}
	columns := make([]arrow.Array, len(parts))
	for i := range parts {
		if columns[i], err = array.Concatenate(parts[i], memory.DefaultAllocator); err != nil {
			return err
		}
		for _, part := range parts[i] {
			part.Release()
		}
	}
	return writer.Write(array.NewRecordBatch(schema, columns, rows))
}
