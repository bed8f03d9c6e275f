package ir

// Call is a call of a runtime function that ties a store or a format into the job.
type Call struct {
	// Package is a path under the runtime.
	Package, Name string
	Args          []Arg
}

// Arg is a *Call, a rune, nil, or one of the types below.
type Arg any

// TableSchema is the table's description.
type TableSchema struct{}

// RowDecoder is the table's generated decoder, which takes the Reader of this package.
type RowDecoder struct {
	Package string
	// InRuns is set if the Reader gives a run of rows a column at a time.
	InRuns bool
}

// RowEncoder is the table's generated encoder, of JSON objects or else of bare values.
type RowEncoder struct{ Objects bool }

// KeySerializer is the generated function that encodes a stored key, from a lookup's parameters or from a written row.
type KeySerializer struct{}

// UserReader stands for three arguments: the codec of a custom store's keys, the codec of its rows, and its reader.
type UserReader struct{}

// Conditions stands for one argument for each of the table's conditions.
type Conditions struct{}

// Zero is the zero value of a runtime struct.
type Zero struct{ Package, Name string }
