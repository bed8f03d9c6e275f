// Package s3 is the store of files and datasets in a bucket. Its functions are those of package file.
package s3

import (
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/file"
	"github.com/lookupgen/lookupgen/runtime/store/internal/bucket"
	"github.com/lookupgen/lookupgen/runtime/store/internal/files"
	"github.com/lookupgen/lookupgen/runtime/update"
)

func place(table *schema.Table) files.Place {
	return files.InBucket(table, bucket.New(table))
}

// Source returns a table that is read.
func Source(table *schema.Table, input format.Input, conditions ...file.Condition) flow.Source {
	return place(table).Source(input, conditions)
}

// Sink returns a table that is written.
func Sink(table *schema.Table, output format.Output) flow.Sink { return place(table).Sink(output) }

// Target returns a table that is updated.
func Target(table *schema.Table, input format.Input, conditions ...file.Condition) update.Target {
	return place(table).Target(input, conditions)
}
