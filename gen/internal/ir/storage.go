package ir

import "github.com/lookupgen/lookupgen/runtime/schema"

// Storage is what a table's store has decided for one of its roles.
type Storage struct {
	// Store is the call that makes the table, and About says what it is in a few words.
	Store *Call
	About string

	// Skips is set if the store takes the table's Conditions, by which it leaves parts unread.
	Skips bool
	// IsColumnar is set if what the store reads has statistics, or what it writes has types.
	IsColumnar bool
	// PassesAs names the table's format, if columns of that format can be copied as they are stored.
	PassesAs string
	// IsCustom is set if the pipeline's own code serves the table.
	IsCustom bool
	// Follows is set if the table never ends.
	Follows bool
	// IsReplicated is set if it is a table on a server whose changes are followed.
	IsReplicated bool
	// IsChangeLog is set if the table's rows are changes. A joined change log has a last column that says what each
	// change does.
	IsChangeLog bool
	// IsTopic is set if the table need not end. HasTombstones is set if tombstones alone make it a change log.
	IsTopic, HasTombstones bool
	// MayLackFields is set if each record names its own fields, as in JSON and Avro. MayLackParts is set if a struct
	// may lack a field, as in an older Parquet or Arrow file.
	MayLackFields, MayLackParts bool
	// Loads says how the table's columns become vectors, if that depends on the data.
	Loads string

	// Query, unless it is nil, returns the SQL that the store is sent for the finished table.
	Query func(*schema.Table) string
}

// IsLive reports whether a join that does not wait can keep up with the table's changes.
func (s *Storage) IsLive() bool { return s.IsTopic || s.Follows }

// UpdateStorage is what the store of an updated table has decided.
type UpdateStorage struct {
	// ByKey is set if the store finds a row by its key, and WholeRows if it cannot write less than a row.
	ByKey, WholeRows bool
	// WriteOnly is set if the store has no transactions, so that a failure may make it take a change twice.
	WriteOnly bool
	// Patches is set if the store can patch a file, and so supports modes other than copy_on_write.
	Patches bool
	// HasDefaults is set if a column that an insert leaves out gets the server's default, and not NULL.
	HasDefaults bool
	// EnforcesKey is set if the store itself refuses a second row with one key. In any other, a table with a key takes
	// only inserts whose key is the one that on has just missed.
	EnforcesKey bool
	// Statements, unless it is nil, returns the SQL that changes the finished table. It takes the columns that are
	// updated, and those to which insert gives a value.
	Statements func(table *schema.Table, updated, inserted []schema.Column) []string
}
