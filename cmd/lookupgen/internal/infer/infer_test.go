package infer

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestAGuessThatCouldBeWrongIsAvoidedOrExplained(t *testing.T) {
	for name, c := range map[string]struct{ stream, customers, want string }{
		"a suffix on the file's name": {
			"id,customer_id\n1,2\n2,2\n", "id,name\n1,Ann\n2,Bo\n", "on: customers_2026.id = s.customer_id",
		},
		"two unrelated ids":     {"id,buyer_id\n1,2\n2,2\n", "id,name\n1,Ann\n2,Bo\n", "not joined yet"},
		"one id each":           {"id,n\n1,2\n2,2\n", "id,name\n1,Ann\n2,Bo\n", "Only the values suggest"},
		"dates that never meet": {"n,made\n1,2026-01-01\n", "name,made\nAnn,2020-01-01\n", "not joined yet"},
		"a key that repeats": {
			"sku,price\na,5\nb,9\n", "sku,price\na,5\nb,9\nb,7\n", `Both tables have "sku" too`,
		},
		"points beside commas": {
			"sum;units\n7,40;1.234\n12,00;950\n", "", "units: int64 # its marks are taken as thousands separators",
		},
		"points alone": {
			"n,units\n1,1.234\n2,950\n", "", "units: float64 # its points are taken as decimal marks",
		},
		"years in the header":        {"land,2023,2024\nDE,1,2\nFR,3,4\n", "", "2023: int64"},
		"a separator after each row": {"id,a\n1,x,\n2,y,\n3,z,\n", "", "id: int64"},
		"a code with an E":           {"n,code\n1,12E3\n2,4711\n", "", "code: string"},
		"the digits of a double":     {"n,x\n1,10.357019999999999\n2,1e-05\n", "", "x: float64\n"},
		"more digits":                {"n,x\n1,0.12345678901234567890123\n", "", "x: string"},
		"one column with quotes":     {"say \"what\"\nsay \"this\"\n", "", `"say \"what\"": string`},
		"commas of either kind":      {"n;units\n1;1,200\n2;950\n", "", "units: string # if it is a number, set"},
		"commas beside points":       {"x;units\n3.14;1,200\n2.5;950\n", "", `thousands: ","`},
		"telephone numbers":          {"x;phone\n3.14;555 123 456\n2.5;555 987 654\n", "", "phone: string"},
		"spaces between thousands":   {"n;units\n1;1\u202f200\n2;950\n", "", "thousands: space"},
		"Swiss amounts":              {"n;sum\n1;1’200.50\n2;9’500.00\n", "", `thousands: "'"`},
		"addresses like thousands":   {"n,host\n1,192.168.100.200\n2,10.100.100.100\n", "", "host: ip"},
		"prefixes":                   {"n,net\n1,10.0.0.0/8\n2,2001:db8::/32\n", "", "net: cidr"},
		"rounded ids": {
			"n,code\n1,1.23457E+12\n2,40063813339\n", "", "code: string # a spreadsheet has rounded",
		},
		"more digits than a float":  {"n,x\n1,123456789012345678.123\n2,1.500\n", "", `x: "decimal(38,3)"`},
		"years of two digits":       {"n,day\n1,3/14/26\n2,12/1/25\n", "", `day: {type: date, format: "%m/%d/%y"}`},
		"the zero date":             {"n,day\n1,0000-00-00\n2,2026-01-01\n", "", "nulls: [0000-00-00]"},
		"a stray quote":             {"n\tname\n1\t\"Titan\n2\tnail 3\"\n", "", "dialect: postgres"},
		"a stray quote and a path":  {"n\tname\n1\t\"Titan\n2\tC:\\x\n3\t\\N\n", "", `quote: none, nulls: ["\\N"]`},
		"paths like escapes":        {"n\tname\n1\tC:\\temp\n2\tC:\\new\n", "", "Its backslashes are read as text"},
		"tabs and real quotes":      {"n\tname\n1\t\"a\tb\"\n2\ta\\\\b\n", "", "separator: tab}"},
		"a stray quote and a drive": {"n\tname\n1\t\"Heroes\" live\n2\tC:\\new\n", "", "quote: none"},
		"MySQL with commas": {
			"1,\"a\\\nb\",\\N\n2,\"C:\\\\x\",3\n3,c,4\n", "",
			`separator: ",", dialect: mysql, quote: "\"", header: false`,
		},
		"a label above the header": {"Account:,123\nid,amt\n1,2\n2,3\n", "", "amt: int64"},
		"one column with commas":   {"betrag\n1,5\n2,75\n", "", "betrag: float64"},
		"ids that are all rounded": {
			"n,card\n1,4.11111E+15\n2,5.50001E+15\n", "", "card: float64 # if these are ids",
		},
		"more than an int64 holds": {"n,hash\n1,18446744073709551615\n2,7\n", "", "hash: uint64"},
		"a line end in a note":     {"a,b\n\"\nNA\",1\nx,2\n", "", `# "\nNA" is read as text`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			var samples []string
			for _, file := range [][2]string{{"s.csv", c.stream}, {"customers_2026.csv", c.customers}} {
				if file[1] == "" {
					continue
				} else if err := os.WriteFile(file[0], []byte(file[1]), 0o600); err != nil {
					t.Fatal(err)
				}
				samples = append(samples, file[0])
			}
			if got, err := Spec(t.Context(), samples); err != nil || !strings.Contains(got, c.want) {
				t.Errorf("the spec lacks %q: %v\n%s", c.want, err, got)
			}
		})
	}
}

func TestAConnectionStringIsNotRepeated(t *testing.T) {
	for _, sample := range []string{"p=host=db password=hunter2", "p=user:hunter2@tcp(db)/shop#t"} {
		if _, err := Spec(t.Context(), []string{sample}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gave %v", sample, err)
		}
	}
}

func TestJSONAsPythonWritesItIsDeclaredSoThatItRuns(t *testing.T) {
	t.Chdir(t.TempDir())
	for file, want := range map[string]string{
		`[{"x": NaN}, {"x": 1.5}]`: "x: float64", `[{"x": NaN}, {"x": "a"}]`: "x: {type: string, nulls: [NaN]}",
		`{"x": ["a", NaN]}`: "x: list<json>",
		`{"x": {"0": 1, "1": 2}, "y": {"0": 3, "1": 4}}`: `orient="records"`,
		`{"data": [{"x": 1}]}`:                           "It is one object, and so one row",
	} {
		if err := os.WriteFile("s.json", []byte(file), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := Spec(t.Context(), []string{"s.json"}); !strings.Contains(fmt.Sprint(got, err), want) {
			t.Errorf("%s gives %s, %v", file, got, err)
		}
	}
}
