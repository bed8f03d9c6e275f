package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/gen"
)

func TestCheckReportsATimeWithoutEffect(t *testing.T) {
	const (
		asOf  = "as_of: s.at, "
		whole = "time: {column: at},"
		waits = "time: {column: at, lateness: 1s},"
		idles = "time: {column: at, lateness: 1s, idle: 1s},"
	)
	for _, c := range []struct {
		stream, table, file, join, sink string
		isMistake                       bool
		says                            string
	}{
		{stream: waits, table: waits, join: asOf},
		{stream: waits, table: idles, file: "follow: true", join: asOf},
		{stream: waits, isMistake: true, says: "the stream's time is for a join with as_of"},
		{table: whole, says: `"v" has a key and a time, but this join has no as_of`},
		{
			sink: whole + " columns: {at: date}", isMistake: true,
			says: `time is for a table that is joined with as_of, and "out" is not`,
		},
		{table: "delete_when: k = 0,", isMistake: true, says: "delete_when is for"},
		{join: "strict: true, ", isMistake: true, says: "strict is for"},
		{stream: waits, table: whole, join: asOf, says: `the time of "s" has no effect`},
		{table: whole, file: "format: debezium", says: "this join has no as_of"},
		{stream: idles, table: waits, join: asOf, says: `"s" is read to its end`},
		{stream: waits, table: idles, join: asOf, says: `"v" is read to its end`},
	} {
		spec := fmt.Sprintf(`{version: 1, name: timing, from: s, into: out, select: [s.at],
  joins: [{left: v, %s on: v.k = s.k}], tables: {
  s: {file: {path: s.json}, %s columns: {k: int32, at: date}},
  v: {file: {path: v.json, %s}, key: [k], %s columns: {k: int32, at: date}},
  out: {file: {path: out/, format: csv}, %s}}}`, c.join, c.stream, c.file, c.table, c.sink)
		job, err := gen.Read("timing", strings.NewReader(spec))
		said := fmt.Sprint(err)
		if err == nil {
			said = strings.Join(job.Warnings(), "\n")
		}
		if (err != nil) != c.isMistake || !strings.Contains(said, c.says) || c.says == "" && said != "" {
			t.Errorf("check says %q of\n%s", said, spec)
		}
	}
}
