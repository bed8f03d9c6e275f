package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// liveTypes are columns whose type on the server is not the declared one, or whose values are at an edge.
// Each holds one value, which the first key finds and the second does not.
var liveTypes = []struct{ store, live, stored, declared, keyType, operator, hit, miss string }{
	{
		"postgres", "text", "'A0EEBC999C0B4EF8BB6D6BB9BD380A11'", "uuid", "uuid", "=",
		"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a12",
	},
	{"postgres", `"Mood"`, "'glad'", "string", "string", "=", "glad", "no label"},
	{"postgres", "inet", "'1.2.3.4'", "string", "string", "=", "1.2.3.4", "1.2.3.4/32"},
	{"postgres", "bool", "true", "string", "string", "=", "true", "t"},
	{"postgres", `text collate "C"`, "'École'", "string collate nocase", "string", "=", "éCOLE", "ecole"},
	{"postgres", "float4", "'Infinity'", "float32", "float64", ">", "1e300", "inf"},
	{"postgres", "date", "'4000-12-31 BC'", "string", "string", "=", "4000-12-31 BC", "4000-12-31"},
	{"postgres", "date", "'0001-12-31 BC'", "date", "date", "=", "0000-12-31", "0001-12-31"},
	{
		"mysql", "char(32)", "'a0eebc999c0b4ef8bb6d6bb9bd380a11'", "uuid", "uuid", "=",
		"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a12",
	},
	{
		"mysql", "varchar(9) collate utf8mb4_general_ci unique", "'école'", "string collate nocase", "string", "=",
		"ÉCOLE", "ecole",
	},
	{"mysql", "varchar(9) collate latin1_bin", "'école'", "string collate nocase", "string", "=", "ÉCOLE", "ecole"},
	{
		"postgres", "bytea", `'\xa0eebc999c0b4ef8bb6d6bb9bd380a11'`, "uuid", "uuid", "=",
		"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a12",
	},
	{"mysql", "inet6", "'2001:db8::'", "cidr", "cidr", "=", "2001:db8::/128", "2001:db8::/32"},
	{"mysql", "int(5) zerofill", "42", "string", "string", "=", "42", "00042"},
	{"mysql", "bit(8)", "65", "string", "string", "=", "65", "A"},
}

func init() {
	for _, store := range []string{"postgres", "mysql"} {
		var keys, columns, joins, selected []string
		for i, c := range liveTypes {
			if c.store != store {
				continue
			}
			keys, columns = append(keys, fmt.Sprintf("c%d: %s", i, c.keyType)), append(columns,
				fmt.Sprintf("c%d: %s", i, c.declared))
			for _, strategy := range []string{"lookup", "scan"} {
				joins = append(joins,
					fmt.Sprintf("{left: live, as: %s%d, strategy: %[1]s, on: %[1]s%[2]d.c%[2]d %[3]s s.c%[2]d}",
						strategy, i, c.operator))
				selected = append(selected, fmt.Sprintf("%s%d.id as %[1]s%[2]d", strategy, i))
			}
		}
		joins = append(joins,
			"{left: live, on: live.id = s.id and live.doc is not null and live.id >= cast(s.word as int32)}")
		addSpec("live/"+store,
			fmt.Sprintf(`{version: 1, name: live, from: s, into: out, joins: [%s], select: [%s, live.id], tables: {
  s: {file: {path: s.csv}, columns: {id: int32, word: string, %s}}, out: {file: {path: "-", format: csv}},
  live: {%s: {url: "${URL}", table: live}, columns: {id: int32, doc: "struct<a: int32>", %s}}}}`,
				strings.Join(joins, ", "), strings.Join(selected, ", "), strings.Join(keys, ", "), store,
				strings.Join(columns, ", ")))
	}
}

func TestALookupAgreesWithAScanOnOtherLiveTypes(t *testing.T) {
	t.Parallel()
	for store, create := range map[string]string{"postgres": `create type "Mood" as enum ('glad'); `, "mysql": ""} {
		columns, values, header, hits, misses, want := "id int, doc json", "1, 'null'", "id,word", "1,x", "1,x", ""
		for i, c := range liveTypes {
			if c.store == store {
				columns, values, header = fmt.Sprintf("%s, c%d %s", columns, i, c.live), values+", "+c.stored,
					fmt.Sprint(header, ",c", i)
				hits, misses, want = hits+","+c.hit, misses+","+c.miss, want+"1,1,"
			}
		}
		s, dir := server(t, store), t.TempDir()
		must(t, s.Exec(fmt.Sprintf("%screate table live (%s); insert into live values (%s)", create, columns, values)))
		writeFile(t, dir, "s.csv", header+"\n"+hits+"\n"+misses+"\n")
		want += "\n" + strings.ReplaceAll(want, "1", "") + "\n"
		if _, got, _ := strings.Cut(runJob(t, dir, "live/"+store, "--live.url", s.URL), "\n"); got != want {
			t.Errorf("%s:\n got %q\nwant %q", store, got, want)
		}
	}
}
