package connector

import "github.com/lookupgen/lookupgen/runtime/schema"

// RejectFields are what a job has of each reject for a table. The first RejectColumns are that table's columns. Each of
// the others has one of those as the source's own bytes, under its name after RawPrefix.
var RejectFields = []schema.Column{
	{Name: "table", Type: schema.Of(schema.String), NotNull: true},
	{Name: "at", Type: schema.Of(schema.String), NotNull: true},
	{Name: "reason", Type: schema.Of(schema.String), NotNull: true},
	{Name: "message", Type: schema.Of(schema.String), NotNull: true},
	{Name: "row", Type: schema.Of(schema.String), NotNull: true},
	{Name: "row_base64", Type: schema.Of(schema.String)},
	{Name: "key", Type: schema.Of(schema.String)},
	{Name: "key_base64", Type: schema.Of(schema.String)},
	{Name: "headers", Type: headersOf(schema.String)},
	{Name: "headers_base64", Type: schema.Of(schema.String)},

	{Name: RawPrefix + "row", Type: schema.Of(schema.Bytes), NotNull: true},
	{Name: RawPrefix + "key", Type: schema.Of(schema.Bytes)},
	{Name: RawPrefix + "headers", Type: headersOf(schema.Bytes)},
}

const (
	// RejectColumns is how many of RejectFields are columns of a table of rejects. They come first.
	RejectColumns = 10
	// RawPrefix starts the names of the other fields, each of which has the exact bytes of one of the columns.
	RawPrefix = "raw_"
)

func headersOf(values schema.Kind) schema.Type {
	return schema.MapOf(schema.Of(schema.String), schema.Of(values))
}
