package storetest

import (
	"math/rand/v2"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/key"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// Row is a row of the table that every test uses.
type Row struct {
	ID    int64
	Name  Nullable[string]
	Score Nullable[float64]
	Day   Nullable[int32]
}

// Nullable is a value, or NULL unless Valid is set.
type Nullable[T any] struct {
	Value T
	Valid bool
}

func nullable[T any](value T, valid bool) Nullable[T] {
	if !valid {
		return Nullable[T]{}
	}
	return Nullable[T]{value, true}
}

func declaredColumns() []schema.Column {
	return []schema.Column{
		{Name: "id", Type: schema.Of(schema.Int64), NotNull: true},
		{Name: "name", Type: schema.Of(schema.String)},
		{Name: "score", Type: schema.Of(schema.Float64)},
		{Name: "day", Type: schema.Of(schema.Date)},
	}
}

// awkwardNames are texts that a careless store would change, or take for NULL.
var awkwardNames = []string{"", "null", `\N`, " padded ", "two\nlines", "tab\t", `"quoted", 'twice'`, `C:\`, "żółw 🐢"}

// newRows returns rows with the IDs in [from, to). Another seed gives other values.
func newRows(seed uint64, from, to int64) (rows []Row) {
	random := rand.New(rand.NewPCG(seed, uint64(from)))
	isValid := func() bool { return random.IntN(4) > 0 }
	for id := from; id < to; id++ {
		rows = append(rows, Row{
			ID:    id,
			Name:  nullable(awkwardNames[random.IntN(len(awkwardNames))], isValid()),
			Score: nullable(random.NormFloat64()*1e6, isValid()),
			Day:   nullable(random.Int32N(40_000)-10_000, isValid()),
		})
	}
	return rows
}

// Columns stands for the struct of vectors that the generator would write for the table.
type Columns struct {
	ID    column.Fixed[int64]
	Name  column.Bytes
	Score column.Fixed[float64]
	Day   column.Fixed[int32]
}

// Vectors implements column.Set.
func (c *Columns) Vectors() []column.Vector { return []column.Vector{&c.ID, &c.Name, &c.Score, &c.Day} }

func (c *Columns) append(row Row) {
	c.ID.Append(row.ID)
	c.Name.Put(row.Name.Value, row.Name.Valid)
	c.Score.Put(row.Score.Value, row.Score.Valid)
	c.Day.Put(row.Day.Value, row.Day.Valid)
}

// at returns a copy of a row, since the vectors are borrowed.
func (c *Columns) at(i int) Row {
	return Row{
		ID:    c.ID.At(i),
		Name:  nullable(strings.Clone(c.Name.At(i)), !c.Name.IsNull(i)),
		Score: nullable(c.Score.At(i), !c.Score.IsNull(i)),
		Day:   nullable(c.Day.At(i), !c.Day.IsNull(i)),
	}
}

// AppendKey stands for the generated serializer of a row's key.
func (c *Columns) AppendKey(k []byte, _, row int) []byte { return key.AppendInt(k, c.ID.At(row)) }

// EncodeJSON stands for the generated encoder of JSON objects.
func (c *Columns) EncodeJSON(w *text.Writer, rows int) {
	vectors := c.Vectors()
	for row := range rows {
		w.Open('{', false)
		for i, declared := range declaredColumns() {
			text.Put(w.Key(`"`+declared.Name+`":`), vectors[i], row, declared.Type)
		}
		w.Close('}')
		w.EndRow()
	}
}

// cellReader is the Reader of a format of text.
type cellReader interface {
	Next() bool
	Cell() *text.Cell
}

// Decode stands for the generated decoder of a format of text.
func Decode[R cellReader](c *Columns, reader R) {
	for reader.Next() {
		for _, vector := range c.Vectors() {
			reader.Cell().AppendTo(vector)
		}
	}
}

// Keys stands for the generated struct of a lookup's parameters.
type Keys struct{ ID column.Fixed[int64] }

// Vectors implements column.Set.
func (k *Keys) Vectors() []column.Vector { return []column.Vector{&k.ID} }

// AppendKey stands for the generated serializer of the parameters.
func (k *Keys) AppendKey(to []byte, _, row int) []byte { return key.AppendInt(to, k.ID.At(row)) }
