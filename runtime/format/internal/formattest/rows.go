package formattest

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/lookupgen/lookupgen/internal/fuzzing"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// drawGroups returns groups of these sizes, and all their rows in JSON. A group of several rows has two pieces.
func drawGroups(t *testing.T, table *schema.Table, sizes ...int) (groups [][]*flow.Rows, spelled []string) {
	t.Helper()
	for i, size := range sizes {
		var group []*flow.Rows
		for n, rows := range []int{size / 3, size - size/3} {
			if rows > 0 {
				piece := drawRows(t, table, uint64(2*i+n), rows)
				group = append(group, piece)
				spelled = append(spelled, spell(table, piece)...)
			}
		}
		groups = append(groups, group)
	}
	return groups, spelled
}

func spell(table *schema.Table, rows *flow.Rows) (spelled []string) {
	columns := table.Read()
	for row := range rows.Len {
		spelled = append(spelled, text.RowJSON(columns, rows.Vectors, row))
	}
	return spelled
}

// drawRows gives each column its own share of NULLs and number of distinct values, as writers choose encodings by them.
// The column int64 has no NULL, because a row of only NULLs is an empty line of CSV.
func drawRows(t *testing.T, table *schema.Table, seed uint64, count int) *flow.Rows {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 0))
	members := make([][]string, count)
	for _, c := range table.Columns {
		nullPercent := []int{0, 0, 10, 10, 50, 100}[random.IntN(6)]
		if c.Type.Kind == schema.Int64 {
			nullPercent = 0
		}
		distinct := []uint64{2, 30, 1 << 60}[random.IntN(3)]
		for row := range members {
			value := "null"
			if random.IntN(100) >= nullPercent {
				value = drawValue(rand.New(rand.NewPCG(seed, random.Uint64N(distinct))), c.Type)
			}
			members[row] = append(members[row], strconv.Quote(c.Name)+":"+value)
		}
	}
	var objects []string
	for _, row := range members {
		objects = append(objects, "{"+strings.Join(row, ",")+"}")
	}
	return fuzzing.Rows(t, table, objects...)
}

var awkwardWords = []string{``, ` `, `a,b`, `\"`, `\n`, `\r\n`, `\\`, `\t`, `null`, `naïve`, `\u0001`, `}{`}

// drawValue returns a value in JSON. Some are the extremes that the fuzz targets start from.
func drawValue(random *rand.Rand, t schema.Type) string {
	if t.IsNested() {
		return drawNested(random, t)
	}
	n := random.Uint64()
	moment := time.UnixMicro(int64(n%8e15) - 4e15).UTC()
	if random.IntN(4) > 0 {
		switch t.Kind {
		case schema.Int8, schema.Int16, schema.Int32, schema.Int64:
			return fmt.Sprint(int64(n) >> (64 - 8<<(t.Kind-schema.Int8)))
		case schema.Uint8, schema.Uint16, schema.Uint32, schema.Uint64:
			return fmt.Sprint(n >> (64 - 8<<(t.Kind-schema.Uint8)))
		case schema.Float32, schema.Float64:
			return fmt.Sprintf("%de%d", int64(n), random.IntN(40)-30)
		case schema.Decimal:
			return fmt.Sprintf("%d.%02d", int64(n)/100, n%100)
		case schema.String:
			return `"` + awkwardWords[random.IntN(len(awkwardWords))] + strings.Repeat("word ", random.IntN(4)*9) + `"`
		case schema.Date:
			return moment.Format(`"2006-01-02"`)
		case schema.Time:
			return moment.Format(`"15:04:05.000000"`)
		case schema.Timestamp:
			return moment.Format(`"2006-01-02 15:04:05.000000"`)
		case schema.Timestamptz:
			return moment.Format(`"2006-01-02 15:04:05.000000Z"`)
		case schema.UUID:
			return fmt.Sprintf(`"%016x%016x"`, n, ^n)
		}
	}
	return fuzzing.Values[t.Kind.String()][random.IntN(2)]
}

func drawNested(random *rand.Rand, t schema.Type) string {
	var parts []string
	add := func(prefix string, t schema.Type) {
		if random.IntN(5) == 0 {
			parts = append(parts, prefix+"null")
		} else {
			parts = append(parts, prefix+drawValue(random, t))
		}
	}
	switch t.Kind {
	case schema.List:
		for range random.IntN(4) {
			add("", t.Element())
		}
		return "[" + strings.Join(parts, ",") + "]"
	case schema.Map:
		for key := range random.IntN(4) {
			add(fmt.Sprintf(`"key %d":`, key), t.Fields[1].Type)
		}
	default:
		for _, field := range t.Fields {
			add(strconv.Quote(field.Name)+":", field.Type)
		}
	}
	return "{" + strings.Join(parts, ",") + "}"
}
