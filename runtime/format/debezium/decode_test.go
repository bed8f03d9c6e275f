package debezium

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/lookupgen/lookupgen/internal/fuzzing"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/format/internal/lines"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// decoded returns what the column v is in a message's row, as JSON, or else the row's fault.
func decoded(t *testing.T, c schema.Column, message string) string {
	t.Helper()
	c.Name = "v"
	table := &schema.Table{Name: "t", Columns: []schema.Column{c}}
	r := newReader(table, false)
	r.scanner = lines.Scanner{Row: text.NewRow(table.Read(), nil)}
	_, err := r.envelope.read(message)
	if err == nil {
		err = r.start()
	}
	if err != nil {
		return err.Error()
	}
	var v column.Vector
	switch c.Type.Kind {
	case schema.List:
		v = lists[c.Type.Element().Kind].New()
	case schema.Struct:
		v = new(column.Struct[column.Entry[column.Fixed[int32], column.Bytes]])
	case schema.Map:
		v = new(column.List[column.Struct[column.Entry[column.Bytes, column.Fixed[int32]]]])
	default:
		v = (*fuzzing.NewSet(table))[0]
	}
	r.Cell().AppendTo(v)
	if r.scanner.Err() != nil {
		return r.scanner.Err().Error()
	}
	row := text.RowJSON(table.Read(), []column.Vector{v}, 0)
	return row[len(`{"v":`) : len(row)-1]
}

var lists = map[schema.Kind]column.Vector{
	schema.Date: new(column.List[column.Fixed[int32]]), schema.Float64: new(column.List[column.Fixed[float64]]),
	schema.Time: new(column.List[column.Fixed[int64]]), schema.String: new(column.List[column.Bytes]),
	schema.JSON: new(column.List[column.Bytes]),
}

// created returns a message whose row has one value. It has a schema if the value has a field.
func created(field, v string) string {
	change := fmt.Sprintf(`{"op":"c","after":{"v":%s}}`, v)
	if field == "" {
		return change
	}
	return fmt.Sprintf(`{"schema":{"fields":[{"field":"after","fields":[{"field":"v",%s}]}]},"payload":%s}`,
		field, change)
}

func timeField(kind string) string { return `"name":"io.debezium.time.` + kind + `"` }

var (
	date, clock     = schema.Of(schema.Date), schema.Of(schema.Time)
	stamp, instant  = schema.TimestampOf(6), schema.TimestamptzOf(6)
	str, raw, money = schema.Of(schema.String), schema.Of(schema.Bytes), schema.DecimalOf(9, 2)
	floats          = schema.ListOf(schema.Of(schema.Float64))
	dayAndBytes     = schema.StructOf(schema.Field{Name: "day", Type: date}, schema.Field{Name: "b", Type: raw})
)

type encoding struct {
	column         schema.Column
	field, v, want string
}

func checkEncodings(t *testing.T, all []encoding) {
	t.Helper()
	for _, e := range all {
		if got := decoded(t, e.column, created(e.field, e.v)); !matches(got, e.want) {
			t.Errorf("%s {%s} as %s is %s, not %s", e.v, e.field, e.column.Type, got, e.want)
		}
	}
}

// matches takes a value, or after an exclamation mark, a part of a fault.
func matches(got, want string) bool {
	if fault, isFault := strings.CutPrefix(want, "!"); isFault {
		return strings.Contains(got, fault)
	}
	return got == want
}

func TestEncodedValuesAreRead(t *testing.T) {
	const variable = `"name":"io.debezium.data.VariableScaleDecimal"`
	checkEncodings(t, []encoding{
		{schema.Column{Type: date}, timeField("IsoDate"), `"2024-03-01Z"`, `"2024-03-01"`},
		{schema.Column{Type: stamp}, timeField("IsoTimestamp"), `"2024-03-01T08:00:00.5Z"`, `"2024-03-01T08:00:00.5"`},
		{
			schema.Column{Type: instant, Zone: "Asia/Tokyo"}, timeField("IsoTimestamp"), `"2024-03-01T09:00:00Z"`,
			`"2024-03-01T00:00:00Z"`,
		},
		{
			schema.Column{Type: instant, Zone: "Asia/Tokyo"}, timeField("ZonedTimestamp"),
			`"2024-03-01T09:00:00+01:00"`, `"2024-03-01T08:00:00Z"`,
		},
		{
			schema.Column{Type: stamp}, timeField("ZonedTimestamp"), `"2024-03-01T09:00:00Z"`,
			"!declare the column timestamptz",
		},
		{schema.Column{Type: str}, timeField("IsoTime"), `"09:00:00Z"`, `"09:00:00Z"`},
		{schema.Column{Type: clock}, timeField("IsoTime"), `"09:00:00Z"`, `"09:00:00"`},
		{schema.Column{Type: clock}, timeField("ZonedTime"), `"00:30:00.25+02:00"`, `"22:30:00.25"`},
		{schema.Column{Type: clock}, "", `"17:30:00Z"`, `"17:30:00"`},
		{schema.Column{Type: money}, variable, `{"scale":2,"value":"BNI="}`, `12.34`},
		{schema.Column{Type: money}, "", `{"value":"+Q==","scale":-1}`, `-70.00`},
		{schema.Column{Type: money}, "", `{"scale":3,"value":"BNI="}`, "!declare a type that holds it"},
		{schema.Column{Type: money}, "", `{"value":"BNI="}`, "!it is an object"},
		{schema.Column{Type: floats}, "", `[{"scale":1,"value":"BNI="},null,2]`, `[123.4,null,2.0]`},
		{
			schema.Column{Type: floats},
			`"items":{"name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"}}`, `["BNI="]`,
			`[12.34]`,
		},
		{
			schema.Column{Type: floats},
			`"items":{"name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"}}`, `["?"]`, "!base64",
		},
		{
			schema.Column{Type: schema.ListOf(date)}, `"items":{` + timeField("Date") + `}`, `[1, null]`,
			`["1970-01-02",null]`,
		},
		{
			schema.Column{Type: schema.ListOf(date), Format: schema.EpochDays}, `"items":{` + timeField("Date") + `}`,
			`[1]`, `["1970-01-02"]`,
		},
		{schema.Column{Type: schema.ListOf(clock)}, "", `["09:00:00Z"]`, `["09:00:00"]`},
		{
			schema.Column{Type: schema.ListOf(schema.Of(schema.JSON))}, `"items":{"name":"io.debezium.data.Json"}`,
			`["{\"a\":1}"]`, `[{"a":1}]`,
		},
		{
			schema.Column{Type: schema.MapOf(str, date)}, `"values":{` + timeField("Date") + `}`, `{"a\"":2}`,
			`{"a\"":"1970-01-03"}`,
		},
		{
			schema.Column{Type: dayAndBytes},
			`"fields":[{"field":"Day",` + timeField("Date") + `},{"field":"b","type":"bytes"}]`,
			`{"more":[1],"Day":1,"b":"/0E="}`, `{"day":"1970-01-02","b":"\\xFFA"}`,
		},
	})
}

func TestADocumentIsReadAsExtendedJSON(t *testing.T) {
	const uuid = "AAECAwQFBgcICQoLDA0ODw=="
	for _, e := range []encoding{
		{
			column: schema.Column{Type: str}, v: `{"$oid": "65e1a0000000000000000001"}`,
			want: `"65e1a0000000000000000001"`,
		},
		{column: schema.Column{Type: str, Field: []string{"v", "$oid"}}, v: `{"$oid": "65e1"}`, want: `"65e1"`},
		{column: schema.Column{Type: schema.Of(schema.JSON)}, v: `{"$oid":"65e1"}`, want: `{"$oid":"65e1"}`},
		{
			column: schema.Column{Type: schema.Of(schema.Int64)}, v: `{"$numberLong": "9007199254740993"}`,
			want: `9007199254740993`,
		},
		{
			column: schema.Column{Type: stamp, Format: "epoch_s"}, v: `{"$numberLong": "60"}`,
			want: `"1970-01-01T00:01:00"`,
		},
		{column: schema.Column{Type: money}, v: `{"$numberDecimal": "1.25E+2"}`, want: `125.00`},
		{
			column: schema.Column{Type: floats}, v: `[{"$numberInt": "1"}, {"$numberDouble": "-Infinity"}, 2.5]`,
			want: `[1.0,"-Infinity",2.5]`,
		},
		{
			column: schema.Column{Type: instant, Zone: "Asia/Tokyo"}, v: `{"$date": 1500}`,
			want: `"1970-01-01T00:00:01.5Z"`,
		},
		{column: schema.Column{Type: stamp}, v: `{"$date": {"$numberLong": "-1000"}}`, want: `"1969-12-31T23:59:59"`},
		{column: schema.Column{Type: date}, v: `{"$date": "2024-03-01T00:00:00Z"}`, want: `"2024-03-01"`},
		{column: schema.Column{Type: date}, v: `{"$date": 1}`, want: "!time of day"},
		{column: schema.Column{Type: date}, v: `{"$date": null}`, want: "!cannot read"},
		{
			column: schema.Column{Type: schema.Of(schema.UUID)}, v: `{"$binary": "` + uuid + `", "$type": "04"}`,
			want: `"00010203-0405-0607-0809-0a0b0c0d0e0f"`,
		},
		{
			column: schema.Column{Type: schema.Of(schema.UUID)}, v: `{"$binary": "` + uuid + `", "$type": "03"}`,
			want: "!declare the column bytes",
		},
		{column: schema.Column{Type: raw}, v: `{"$binary": "QUI=", "$type": "03"}`, want: `"AB"`},
		{
			column: schema.Column{Type: dayAndBytes},
			v:      `{"day": {"$date": 0}, "b": {"$binary": {"base64": "QUI=", "subType": "00"}}}`,
			want:   `{"day":"1970-01-01","b":"AB"}`,
		},
		{column: schema.Column{Type: str}, v: `{"city": "Ghent"}`, want: "!it is an object"},
		{column: schema.Column{Type: str}, v: `"cut`, want: "!JSON"},
	} {
		message := `{"op":"c","after":` + strconv.Quote(`{"v": `+e.v+"}") + "}"
		if got := decoded(t, e.column, message); !matches(got, e.want) {
			t.Errorf("%s as %s is %s, not %s", e.v, e.column.Type, got, e.want)
		}
	}
}

func TestAChangeOfMongoDBNeedsItsDocument(t *testing.T) {
	const refused = "!change_streams_update_full_with_pre_image"
	for message, want := range map[string]string{
		`{"op":"d","before":null,"source":{"connector":"mongodb"}}`:               refused,
		`{"op":"u","after":null,"source":{"connector":"mongodb"}}`:                refused,
		`{"op":"d","before":"{\"v\":\"a\"}","source":{"connector":"mongodb"}}`:    `"a"`,
		`{"op":"u","before":"{\"v\":\"a\"}","after":"{\"v\":\"b\"}","source":{}}`: `"b"`,
	} {
		if got := decoded(t, schema.Column{Type: str}, message); !matches(got, want) {
			t.Errorf("%s gives %s, not %s", message, got, want)
		}
	}
}

func infinities() []encoding {
	day := time.Date(-5877611, time.June, 21, 0, 0, 0, 0, time.UTC).Unix() / (24 * 60 * 60)
	iso := func(at time.Time) string { return fmt.Sprintf(`"%+d%s"`, at.Year(), at.Format("-01-02T15:04:05.999Z")) }
	return []encoding{
		{schema.Column{Type: date}, timeField("Date"), fmt.Sprint(day), infinity},
		{schema.Column{Type: date}, timeField("Date"), fmt.Sprint(day + 1), minusInfinity},
		{schema.Column{Type: date, Format: schema.EpochDays}, "", fmt.Sprint(day), infinity},
		{schema.Column{Type: date}, timeField("IsoDate"), `"-5877611-06-22Z"`, minusInfinity},
		{schema.Column{Type: stamp}, timeField("MicroTimestamp"), "9223372036825200000", infinity},
		{schema.Column{Type: stamp}, timeField("Timestamp"), "-9223372036832400000", minusInfinity},
		{schema.Column{Type: stamp}, timeField("Timestamp"), "9223372036825200", infinity},
		{schema.Column{Type: stamp}, timeField("NanoTimestamp"), fmt.Sprint(math.MinInt64), minusInfinity},
		{schema.Column{Type: stamp, Format: "epoch_us"}, "", "-9223372036832400000", minusInfinity},
		{schema.Column{Type: stamp}, timeField("IsoTimestamp"), iso(time.UnixMicro(infiniteTicks).UTC()), infinity},
		{
			schema.Column{Type: stamp}, timeField("IsoTimestamp"), iso(time.UnixMicro(minusInfiniteTicks).UTC()),
			minusInfinity,
		},
		{schema.Column{Type: stamp}, timeField("IsoTimestamp"), iso(time.UnixMilli(infiniteTicks).UTC()), infinity},
		{schema.Column{Type: stamp}, "", iso(time.UnixMilli(minusInfiniteTicks).UTC()), minusInfinity},
		{schema.Column{Type: instant}, timeField("ZonedTimestamp"), `"-infinity"`, minusInfinity},
	}
}

func TestEveryEncodingOfInfinityIsKnown(t *testing.T) {
	for _, e := range infinities() {
		var s rowSchema
		if e.field != "" {
			fuzzing.Must(t, s.read(`{"fields":[{"field":"after","fields":[{"field":"v",`+e.field+`}]}]}`))
		}
		e.column.Name = "v"
		if got, _, err := (decoder{}).scalar(e.v, &e.column, e.column.Type, s.of(&e.column)); got != e.want ||
			err != nil {
			t.Errorf("%s {%s} is %q, not %s: %v", e.v, e.field, got, e.want, err)
		}
	}
}

func TestInfinityBecomesAValue(t *testing.T) {
	all := infinities()
	for i := range all {
		all[i].want = strconv.Quote(all[i].want)
	}
	checkEncodings(t, append(all, encoding{
		schema.Column{Type: schema.ListOf(date)}, `"items":{` + timeField("Date") + `}`, `[-2147472692]`,
		`["infinity"]`,
	}))
}
