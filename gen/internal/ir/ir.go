// Package ir is a planned job: what is read, how it is joined and what is
// written, with every name resolved and every type and nullability settled.
package ir

import (
	"time"

	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Job is a plan.
type Job struct {
	Name   string
	Stream *Table
	// Joined are the tables of the joins, each once.
	Joined  []*Table
	Joins   []*Join
	Where   *expr.Expr
	Outputs []*Output
	Sink    *Table
	// Layout is the key of a row written: the text of each of its folders, and then its sort keys.
	Layout  []expr.SortKey
	Rejects setting.Values
	// Functions are the user's own, in the order of the spec.
	Functions []*expr.UserFunction
	// Update is nil unless the job is one. Its Sink then describes the updated columns, and its Outputs are their
	// values.
	Update *Update
}

// Update is a change to some columns of a table.
type Update struct {
	// Match is the table, as a join that only says which changes meet which rows. It has no Residual.
	Match *Join
	// Test, unless it is nil, is what a change and a row that meet must pass.
	Test *expr.Expr
	// Mode is as the spec spells it.
	Mode string
	// HasStream is false if the job's Stream is only a stand-in.
	HasStream bool
	// Changes are the vectors of the stream and its joins that are kept until they are applied.
	Changes []Change
	// ByKey is set if the store finds a row by its key, and WholeRows if it cannot write less than a row.
	ByKey, WholeRows bool
	// IsBlind is set if the store takes changes only at a commit, so that one cannot see what another did.
	IsBlind bool
	// Patches is set if it has every mode.
	Patches bool
	// OrderedBy, unless it is empty, is the one column that Match equates, and its keys sort as it does.
	OrderedBy string
	// Statement, unless it is nil, returns the SQL that updates the table.
	Statement func() string
}

// Change is a column of the stream or of a join.
type Change struct {
	Alias string
	*schema.Column
}

// Tables returns every table, in each of its roles.
func (j *Job) Tables() []*Table {
	tables := append([]*Table{j.Stream}, j.Joined...)
	if j.Update != nil {
		tables = append(tables, j.Update.Match.Table)
	}
	return append(tables, j.Sink)
}

// Table is a table in one of its roles. A column with a default is followed by the column of its absence.
type Table struct {
	schema.Table
	// Store is the call that makes it, and About says what it is in a few words.
	Store *Call
	About string
	// Where leaves rows out of the table.
	Where *expr.Expr

	// Skips is set if its store takes Conditions, by which it leaves parts unread. IsColumnar is set if what it reads
	// has statistics, or what it writes has types.
	Skips, IsColumnar bool
	Conditions        []Condition
	// IsCustom is set if the pipeline's own code serves it.
	IsCustom bool
	// Follows is set if it never ends.
	Follows bool
	// IsChangeLog is set if its rows are changes. A joined one has a last column that says what each does.
	IsChangeLog bool
	// IsTopic is set if it need not end. HasTombstones is set if it is a change log by those alone.
	IsTopic, HasTombstones bool
	// Versioned is set if it is joined as of a time, and Waits if it is read as a stream for that.
	Versioned, Waits bool
	DeleteWhen       *expr.Expr
	// Loads says how its columns become vectors, where that depends on the data.
	Loads string

	// Query, unless it is nil, returns the SQL that the store is sent.
	Query func() string

	// AskedBy is the one join that looks the table up. If it is nil the table is read whole, and may have the rest.
	AskedBy *Join
	// KeyIndex is the index by Key, and is not among Indexes.
	KeyIndex   *Index
	Duplicates string
	Indexes    []*Index
}

// Condition is something that every row must pass, of the table's own columns.
type Condition struct {
	Holds *expr.Expr
	// Possible, unless it is nil, is what the bounds of its columns must pass.
	Possible *expr.Expr
	Columns  []string
}

// Index is a hash index of a scanned table. Its expressions name only that table.
type Index struct {
	// Alias is that of the first join that uses it.
	Alias string
	Keying
}

// Keying is how one side of a join makes its key.
type Keying struct {
	// Guard, unless it is nil, must be true for a row to have a key at all.
	Guard *expr.Expr
	Parts []KeyPart
	// Bounds are this side of up to two range conditions.
	Bounds []Bound
	// Needs are further values without which a row's key is NULL.
	Needs []*expr.Expr
}

// Bound is one side of a range condition, which holds where the indexed side's key is at most that of the side that
// probes.
type Bound struct {
	expr.SortKey
	// Strict is set on the indexed side if its key must be less.
	Strict bool
	// CanFail is set if the expression of either side can fail.
	CanFail bool
}

// KeyPart is one value of a key.
type KeyPart struct {
	Expr *expr.Expr
	// MatchesNull makes NULL a value like any other.
	MatchesNull bool
}

// Join is a join of the stream to a table.
type Join struct {
	Alias string
	// Kind is left, inner, semi or anti.
	Kind         string
	On           string
	RejectMisses bool
	Table        *Table

	// Keying is the stream's side of Index, or what tells the keys of Lookup apart. One of the two is nil.
	Keying
	Lookup *Lookup
	// AsOf is nil unless the join is temporal. Its Index is then the table's KeyIndex.
	AsOf  *AsOf
	Index *Index
	// Equalities and Ranges are the conditions that Index stands for, and Order is what the join needs of its
	// candidates.
	Equalities, Ranges []string
	Order              Order
	// Residual is the rest of on, tested on each candidate. It may be nil.
	Residual *expr.Expr
	// FirstBy picks one of the matches.
	FirstBy []expr.SortKey
	// Ties has the table's declared columns, which pick among those that FirstBy cannot tell apart. It is nil if there
	// can be none.
	Ties []*expr.Expr
	// Ranking, unless it is nil, lets Index give a row's candidates in the order of FirstBy.
	Ranking *Ranking
	// Exhaustive, unless it is empty, names the rows that are all tested for each row of the stream, as no index
	// narrows them.
	Exhaustive string
	// Gathered are the table's columns that later steps use.
	Gathered []*schema.Column
}

// Ranking is the start of a first_by, as far as it depends on the table's row alone.
type Ranking struct {
	Keys []expr.SortKey
	// IsWhole is set if the rest of first_by cannot tell one candidate from another.
	IsWhole bool
}

// AsOf is the time of a temporal join.
type AsOf struct {
	// Expr is a timestamp.
	Expr   *expr.Expr
	Strict bool
}

// Order is a constant of lookup.Order.
type Order string

// The orders.
const (
	TableOrder Order = ""
	AnyOrder   Order = "AnyOrder"
	BoundOrder Order = "BoundOrder"
)

// Lookup is what a join asks of its store.
type Lookup struct {
	// Parameters has one for each of the table's Predicates.
	Parameters []Parameter
	// Pushed is the SQL of the table's Filters.
	Pushed []string
	Retry  Retry
}

// Parameter is the value that is sent for a predicate.
type Parameter struct {
	Expr *expr.Expr
	// SQL is the stream's side of the predicate, as it was written.
	Predicate, SQL string
}

// Retry is a join's retry_miss. Times is 0 if it has none.
type Retry struct {
	Times int
	Every time.Duration
}

// Output is a column that is written: an expression, or a struct of other outputs.
type Output struct {
	Name   string
	Type   schema.Type
	Expr   *expr.Expr
	Fields []*Output
	// Converted is set if it is a column of another type than its own.
	Converted bool
}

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

// KeySerializer is the generated serializer of a stored key: of a lookup's parameters, or of the rows written.
type KeySerializer struct{}

// UserReader is three arguments: the fields of a custom store's keys, those of its rows, and its reader.
type UserReader struct{}

// Conditions are the table's, an argument each.
type Conditions struct{}

// Zero is the zero value of a runtime struct.
type Zero struct{ Package, Name string }
