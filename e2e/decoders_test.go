package e2e

import (
	"encoding/csv"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"pgregory.net/rapid"
)

// The properties are seeded, so that a run can be repeated. -rapid.seed tries others.
func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}

type record struct {
	Number *int64     `json:"number"`
	Ratio  *float64   `json:"ratio"`
	Word   *string    `json:"word"`
	Flag   *bool      `json:"flag"`
	Seen   *time.Time `json:"seen"`
	Items  []*item    `json:"items"`
}

type item struct {
	Name  *string `json:"name"`
	Count *int64  `json:"count"`
}

func decoderSpec(format string) string {
	return addSpec("decoders/"+format, `version: 1
name: decoders
tables:
  s:
    file: {path: in.`+format+`}
    columns: {number: int64, ratio: float64, word: string, flag: bool, seen: timestamptz(9),
      items: "list<struct<name string, count int64>>"}
  out:
    file: {path: "-", format: json}
from: s
into: out
`)
}

var jsonDecoder, csvDecoder = decoderSpec("json"), decoderSpec("csv")

var (
	words   = rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("a \",;\n\\/\té\U0001F600"))))
	ratios  = rapid.OneOf(rapid.Float64(), rapid.Map(rapid.Int32(), func(n int32) float64 { return float64(n) / 100 }))
	moments = rapid.Custom(func(t *rapid.T) time.Time {
		nanos := rapid.Int64Range(math.MinInt64/2, math.MaxInt64/2).Draw(t, "nanos")
		zone := time.FixedZone("", rapid.SampledFrom([]int{0, 0, 19800, -28800}).Draw(t, "offset"))
		return time.Unix(0, nanos-nanos%rapid.SampledFrom([]int64{1, 1e6, 1e9}).Draw(t, "tick")).In(zone)
	})
	spaces = rapid.SampledFrom([]string{"", "", "", " ", " \t "})
)

// spellString writes a JSON string with a random choice of escapes.
func spellString(t *rapid.T, s string) string {
	var spelled strings.Builder
	for _, r := range s {
		if rapid.IntRange(0, 5).Draw(t, "escape") < 5 {
			quoted, _ := json.Marshal(string(r))
			spelled.Write(quoted[1 : len(quoted)-1])
			continue
		}
		for _, unit := range utf16.Encode([]rune{r}) {
			fmt.Fprintf(&spelled, `\u%04x`, unit)
		}
	}
	return `"` + spelled.String() + `"`
}

// spellObject writes members in any order and spacing, some left out or null, beside one that no column wants.
func spellObject(t *rapid.T, members map[string]func() string, names ...string) string {
	var spelled []string
	members["unlisted"] = func() string {
		return rapid.SampledFrom([]string{`{"number": [1, {"a": "}"}], "b": -0.5e+3}`, `"x\"y"`, "[]", "false"}).
			Draw(t, "unlisted")
	}
	for _, name := range rapid.Permutation(append(names, "unlisted")).Draw(t, "order") {
		value := "null"
		switch rapid.IntRange(0, 7).Draw(t, "presence") {
		case 6:
			continue
		case 7:
		default:
			value = members[name]()
		}
		spelled = append(spelled,
			spaces.Draw(t, "")+spellString(t, name)+spaces.Draw(t, "")+":"+spaces.Draw(t, "")+value+spaces.Draw(t, ""))
	}
	return "{" + strings.Join(spelled, ",") + "}"
}

func spellRecord(t *rapid.T) string {
	number := func() string { return fmt.Sprint(rapid.Int64().Draw(t, "number")) }
	word := func() string { return spellString(t, words.Draw(t, "word")) }
	return spellObject(t, map[string]func() string{
		"number": number,
		"word":   word,
		"ratio":  func() string { return spellRatio(t) },
		"flag":   func() string { return fmt.Sprint(rapid.Bool().Draw(t, "flag")) },
		"seen":   func() string { return strconv.Quote(moments.Draw(t, "seen").Format(time.RFC3339Nano)) },
		"items": func() string {
			var items []string
			for range rapid.IntRange(0, 3).Draw(t, "items") {
				items = append(items,
					spellObject(t, map[string]func() string{"name": word, "count": number}, "name", "count"))
			}
			return "[" + strings.Join(items, ", ") + "]"
		},
	}, "number", "ratio", "word", "flag", "seen", "items")
}

func spellRatio(t *rapid.T) string {
	return strconv.FormatFloat(ratios.Draw(t, "ratio"), rapid.SampledFrom([]byte("fgE")).Draw(t, "style"), -1, 64)
}

func decodeRecords(t *rapid.T, lines string) (records []record) {
	for line := range strings.Lines(lines) {
		var r record
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			t.Fatalf("%v: %s", err, line)
		}
		if r.Seen != nil {
			*r.Seen = r.Seen.UTC()
		}
		records = append(records, r)
	}
	return records
}

func checkRecords(t *rapid.T, got, want []record) {
	if !reflect.DeepEqual(got, want) {
		gotText, _ := json.Marshal(got)
		wantText, _ := json.Marshal(want)
		t.Fatalf("got  %s\nwant %s", gotText, wantText)
	}
}

func TestJSONDecoderAgreesWithEncodingJSON(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		var lines string
		for _, line := range rapid.SliceOfN(rapid.Custom(spellRecord), 1, 10).Draw(t, "records") {
			// A repeat takes the path that expects the last row's order.
			lines += strings.Repeat(line+"\n", 2)
		}
		writeFile(t, dir, "in.json", lines)
		checkRecords(t, decodeRecords(t, runJob(t, dir, jsonDecoder, "--batch-rows", "3")), decodeRecords(t, lines))
	})
}

// With one character changed, a line that encoding/json finds invalid must be rejected, and no other for its syntax.
func TestJSONDecoderRejectsWhatEncodingJSONDoes(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		whole := spellRecord(t)
		lines := []string{whole}
		for range 30 {
			runes, at := []rune(whole), rapid.IntRange(1, len([]rune(whole))-1).Draw(t, "at")
			runes[at] = rapid.RuneFrom([]rune("{}[]\",:\\0-.eu \x01")).Draw(t, "to")
			lines = append(lines, string(runes), whole)
		}
		writeFile(t, dir, "in.json", strings.Join(lines, "\n"))
		writeFile(t, dir, "rejects", "")
		runJob(t, dir, jsonDecoder, "--rejects", "rejects")
		messages := map[string]string{}
		for line := range strings.Lines(readFile(t, dir, "rejects")) {
			var reject struct{ At, Message string }
			if err := json.Unmarshal([]byte(line), &reject); err != nil {
				t.Fatal(err)
			}
			messages[reject.At] = reject.Message
		}
		for i, line := range lines {
			if message := messages[fmt.Sprint("in.json:", i+1)]; json.Valid([]byte(line)) == strings.HasPrefix(message,
				"the JSON") {
				t.Fatalf("%s: message %q", line, message)
			}
		}
	})
}

func TestCSVDecoderAgreesWithEncodingCSV(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		var file strings.Builder
		writer := csv.NewWriter(&file)
		writer.Comma, writer.UseCRLF = rapid.SampledFrom([]rune(",;\t|")).Draw(t, "separator"), rapid.Bool().
			Draw(t, "crlf")
		rows := [][]string{
			rapid.Permutation([]string{"number", "ratio", "word", "flag", "seen", "items", "unlisted"}).
				Draw(t, "header"),
		}
		for range rapid.IntRange(1, 20).Draw(t, "rows") {
			// encoding/csv changes the line breaks inside a field when it writes CRLF.
			word := strings.NewReplacer("\r", "", "\n", map[bool]string{false: "\n"}[writer.UseCRLF]).
				Replace(words.Draw(t, "word"))
			fields := map[string]string{
				"number": fmt.Sprint(rapid.Int64().Draw(t, "number")), "ratio": spellRatio(t), "word": word,
				"unlisted": word,
				"seen":     moments.Draw(t, "seen").Format(time.RFC3339Nano),
				"items":    `[{"name": "a,b", "count": 1}, null]`,
			}
			var row []string
			for _, name := range rows[0] {
				row = append(row, fields[name])
			}
			rows = append(rows, row)
		}
		if err := writer.WriteAll(rows); err != nil {
			t.Fatal(err)
		}
		writeFile(t, dir, "in.csv", file.String())
		checkRecords(t, decodeRecords(t, runJob(t, dir, csvDecoder, "--batch-rows", "3")),
			readCSV(t, file.String(), writer.Comma))
	})
}

// readCSV reads with encoding/csv, and converts each field with encoding/json.
func readCSV(t *rapid.T, file string, separator rune) []record {
	reader := csv.NewReader(strings.NewReader(file))
	reader.Comma = separator
	rows, err := reader.ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	var lines string
	for _, row := range rows[1:] {
		members := map[string]any{}
		for i, name := range rows[0] {
			switch {
			case row[i] == "":
			case name == "number" || name == "ratio" || name == "items":
				members[name] = json.RawMessage(row[i])
			default:
				members[name] = row[i]
			}
		}
		line, err := json.Marshal(members)
		if err != nil {
			t.Fatal(err)
		}
		lines += string(line) + "\n"
	}
	return decodeRecords(t, lines)
}
