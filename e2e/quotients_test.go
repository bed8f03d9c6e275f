package e2e

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
)

// quotientColumns gives each column's digits and scale.
var quotientColumns = []struct {
	name, declared string
	digits, scale  int
}{
	{"a", "decimal(14,2)", 14, 2},
	{"b", "decimal(12,4)", 12, 4},
	{"c", "decimal(3,1)", 3, 1},
	{"w", "decimal(38,10)", 38, 10},
	{"n", "int32", 2, 0},
}

// exact is an expression, and its value for a row as math/big has it. A nil value is NULL.
type exact struct {
	text string
	of   func(row []*big.Rat) *big.Rat
}

// combine returns an expression of two operands that is NULL if either is.
func combine(format string, a, b exact, f func(x, y *big.Rat) *big.Rat) exact {
	return exact{fmt.Sprintf(format, a.text, b.text), func(row []*big.Rat) *big.Rat {
		x, y := a.of(row), b.of(row)
		if x == nil || y == nil {
			return nil
		}
		return f(x, y)
	}}
}

// choose returns an expression that is b if a is NULL, a if b is, and otherwise the one that prefersFirst picks by
// their order.
func choose(format string, a, b exact, prefersFirst func(order int) bool) exact {
	return exact{fmt.Sprintf(format, a.text, b.text), func(row []*big.Rat) *big.Rat {
		x, y := a.of(row), b.of(row)
		if y == nil || x != nil && prefersFirst(x.Cmp(y)) {
			return x
		}
		return y
	}}
}

func randomColumn(random *rand.Rand, among int) exact {
	at := random.IntN(among)
	return exact{quotientColumns[at].name, func(row []*big.Rat) *big.Rat { return row[at] }}
}

func quotientOf(a, b exact) exact {
	return combine("(%s / nullif(%s, 0))", a, b, func(x, y *big.Rat) *big.Rat {
		if y.Sign() == 0 {
			return nil
		}
		return new(big.Rat).Quo(x, y)
	})
}

// randomQuotient draws an expression that has a quotient of decimals in it.
func randomQuotient(random *rand.Rand, depth int) exact {
	const decimals = 4
	if depth == 0 {
		return quotientOf(randomColumn(random, len(quotientColumns)), randomColumn(random, decimals))
	}
	product := func(x, y *big.Rat) *big.Rat { return new(big.Rat).Mul(x, y) }
	a, b := randomQuotient(random, depth-1), randomColumn(random, len(quotientColumns))
	if random.IntN(2) == 0 {
		b = randomQuotient(random, random.IntN(depth))
	}
	if random.IntN(2) == 0 {
		a, b = b, a
	}
	switch random.IntN(10) {
	case 0:
		return combine("(%s + %s)", a, b, func(x, y *big.Rat) *big.Rat { return new(big.Rat).Add(x, y) })
	case 1:
		return combine("(-abs(%s - %s))", a, b, func(x, y *big.Rat) *big.Rat {
			z := new(big.Rat).Sub(x, y)
			return z.Neg(z.Abs(z))
		})
	case 2:
		return combine("(%s * %s)", a, b, product)
	case 3:
		return choose("coalesce(%s, %s)", a, b, func(int) bool { return true })
	case 4:
		return choose("least(%s, %s)", a, b, func(order int) bool { return order < 0 })
	case 5:
		return choose("if(%[1]s >= %[2]s or %[2]s is null, %[1]s, %[2]s)", a, b, func(order int) bool {
			return order >= 0
		})
	case 6: // the product alone may overflow
		return quotientOf(combine("(%s * %s)", randomColumn(random, decimals), randomColumn(random, decimals), product),
			b)
	}
	return quotientOf(a, b)
}

// ending is a way to end a quotient, and the places that it keeps. What does not fit in its digits is NULL.
type ending struct {
	format         string
	digits, places int
}

func (e ending) spell(value *big.Rat) string {
	if value == nil {
		return ""
	}
	text := value.FloatString(e.places)
	digits := strings.TrimLeft(strings.NewReplacer("-", "", ".", "").Replace(text), "0")
	switch {
	case len(digits) > e.digits:
		return ""
	case digits == "":
		return strings.TrimPrefix(text, "-")
	}
	return text
}

var (
	endings = []ending{
		{"try_cast(%s as decimal(38,2))", 38, 2}, {"try_cast(%s as decimal(38,18))", 38, 18},
		{"try_cast(%s as decimal(9,0))", 9, 0},
	}
	quotients = addQuotients()
)

func addQuotients() (drawn []exact) {
	random, spec := rand.New(rand.NewPCG(15, 15)), "version: 1\nname: quotients\nfrom: s\ninto: out\ntables:\n"
	spec += "  out: {file: {path: '-', format: csv, header: false}}\n  s:\n    file: {path: in.csv}\n    columns:\n"
	for _, c := range quotientColumns {
		spec += fmt.Sprintf("      %s: %s\n", c.name, c.declared)
	}
	spec += "select:\n"
	for i := range 45 {
		drawn = append(drawn, randomQuotient(random, i%4))
		spec += fmt.Sprintf("  - %s as q%d\n", fmt.Sprintf(endings[i%len(endings)].format, drawn[i].text), i)
	}
	addSpec("quotients/random", spec)
	return drawn
}

func randomOperand(random *rand.Rand, digits, scale int) string {
	if random.IntN(20) == 0 {
		return ""
	}
	text := []string{"", "-"}[random.IntN(2)]
	for range 1 + random.IntN(digits) {
		text += fmt.Sprint(random.IntN(10))
	}
	number, _ := new(big.Rat).SetString(fmt.Sprintf("%se-%d", text, scale))
	return number.FloatString(scale)
}

func TestQuotientsAgreeWithBigRat(t *testing.T) {
	t.Parallel()
	random, dir, input := rand.New(rand.NewPCG(1, 15)), t.TempDir(), "a,b,c,w,n\n"
	rows := make([][]*big.Rat, 500)
	for i := range rows {
		var cells []string
		for _, c := range quotientColumns {
			cell := randomOperand(random, c.digits, c.scale)
			number, _ := new(big.Rat).SetString(cell)
			cells, rows[i] = append(cells, cell), append(rows[i], number)
		}
		input += strings.Join(cells, ",") + "\n"
	}
	writeFile(t, dir, "in.csv", input)
	lines := strings.Split(runJob(t, dir, "quotients/random"), "\n")
	for i, row := range rows {
		for q, got := range strings.Split(lines[i], ",") {
			if want := endings[q%len(endings)].spell(quotients[q].of(row)); got != want {
				t.Fatalf("for %v, %s is %q and should be %q", row, quotients[q].text, got, want)
			}
		}
	}
}
