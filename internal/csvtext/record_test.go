package csvtext

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lookupgen/lookupgen/internal/linebreak"
	"github.com/lookupgen/lookupgen/internal/setting"
)

func syntaxOf(pairs ...string) Syntax {
	settings := setting.Values{"separator": {","}}
	for pair := range slices.Chunk(pairs, 2) {
		settings[pair[0]] = pair[1:]
	}
	return Of(settings, ',')
}

func syntaxes() []Syntax {
	keepingCR := syntaxOf("dialect", "mysql")
	keepingCR.KeepsCR = true
	return []Syntax{
		syntaxOf(), syntaxOf("quote", "'"), syntaxOf("quote", "none"), syntaxOf("escape", `\`),
		syntaxOf("quote", "none", "escape", `\`),
		syntaxOf("dialect", "postgres"), syntaxOf("dialect", "mysql"), keepingCR,
		syntaxOf("dialect", "mysql", "quote", `"`),
		syntaxOf("dialect", "postgres", "escape", "none"),
	}
}

func randomText(random *rand.Rand, most int) string {
	const alphabet = "aNn0x,,\"\"'\\\\ \t\n\r\x00"
	text := make([]byte, random.IntN(most))
	for i := range text {
		text[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(text)
}

// Blocks are cut by one scanner and read by another, so the two must agree on any text, and on its lines.
func TestCutsFallBetweenRecords(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, syntax := range syntaxes() {
		for range 20_000 {
			text, r := randomText(random, 30), Record{Syntax: syntax}
			last, lines := 0, int64(0)
			for at := 0; at < len(text); {
				end := at + r.Scan(text[at:])
				at = linebreak.After(text, end)
				if end < len(text) {
					last, lines = at, lines+1+r.Breaks
				}
			}
			if got := syntax.WholeRecords(text); got != last || lines != linebreak.Count(text[:last]) {
				t.Fatalf("%+v: %q is cut at %d, and its last record ends at %d, after %d lines", syntax, text, got,
					last, lines)
			}
		}
	}
}

func TestAFieldThatIsWrittenIsReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, syntax := range syntaxes() {
		for range 5_000 {
			want := randomText(random, 8)
			written, err := syntax.AppendField(nil, want, false)
			if err != nil && syntax.Quote == 0 && (syntax.Escape == 0 || want == "") {
				continue
			}
			r := Record{Syntax: syntax}
			r.Scan(string(written) + ",z\n")
			if got := r.Fields[0]; err != nil || r.Fault != nil || len(r.Fields) != 2 || got.Text != want ||
				want == "" && !got.IsLiteral && !got.IsEmptyString {
				t.Fatalf("%+v: %q is written as %q, %v, and read as %+v", syntax, want, written, err, r.Fields)
			}
		}
	}
}

func TestEscapesMeanWhatTheirDialectSays(t *testing.T) {
	for _, c := range []struct {
		syntax       Syntax
		record, want string
	}{
		{syntaxOf("dialect", "postgres"), `\101\x41\v\0,\N,,\\N,\Z\,`, `["AA\v\x00" NULL "" "\\N" "Z,"]`},
		{syntaxOf("dialect", "mysql"), `\101\x41\v\0,\N,,\\N,\Z\,`, `["101x41v\x00" NULL "" "\\N" "\x1a,"]`},
		{syntaxOf("dialect", "mysql", "quote", `"`), `"a\"b""c\n","\N",\N`, `["a\"b\"c\n" "N" NULL]`},
		{syntaxOf("escape", `\`), `"a\"b\\c\n",C:\dir\,"",`, `["a\"b\\c\\n" "C:\\dir\\" "" NULL]`},
		{syntaxOf("quote", "none"), `"a,b",`, `["\"a" "b\"" NULL]`},
	} {
		r := Record{Syntax: c.syntax}
		r.Scan(c.record)
		var got []string
		for _, f := range r.Fields {
			if f.Text == "" && !f.IsLiteral && !f.IsEmptyString {
				got = append(got, "NULL")
			} else {
				got = append(got, fmt.Sprintf("%q", f.Text))
			}
		}
		if fmt.Sprint(got) != c.want || r.Fault != nil {
			t.Errorf("%s is read as %s, %v", c.record, got, r.Fault)
		}
	}
}

func TestMySQLsLineBreakIsToldFromItsFirstRecords(t *testing.T) {
	for start, keepsCR := range map[string]bool{
		"1,x\r\n2,y\r\n\n": false, "1,x\ny\r\n2,\\N\r\n": false, "1,x\r\n2,y\n": true, "1,x\ry": true,
	} {
		syntax := syntaxOf("dialect", "mysql")
		syntax.SettleLineBreak(start)
		if syntax.KeepsCR != keepsCR {
			t.Errorf("in %q, that CR is kept should be %t", start, keepsCR)
		}
	}
}
