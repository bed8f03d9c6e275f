package expr

import (
	"strings"
	"testing"
)

func scopeOf(t *testing.T, columns ...string) Scope {
	t.Helper()
	table := &Relation{Alias: "s", Table: "s"}
	for _, declared := range columns {
		name, text, _ := strings.Cut(declared, " ")
		typ, _, mistake := ParseColumnType(text)
		if mistake != nil {
			t.Fatal(mistake)
		}
		table.Columns = append(table.Columns, Named{
			Path: []string{name}, Expr: ColumnOf(Ref{Relation: "s", Column: name}, typ, true),
		})
	}
	return Scope{table}
}

func TestABareQuotientHasEighteenPlacesOrAsManyAsFit(t *testing.T) {
	scope := scopeOf(t, "n int32", "amount decimal(14,2)", "rate decimal(12,4)", "long decimal(24,2)",
		"huge decimal(38,0)", "coin decimal(38,18)")
	for text, want := range map[string]string{
		"rate / rate":              "decimal(31,18)",
		"amount / 3":               "decimal(31,18)",
		"1 / rate":                 "decimal(24,18)",
		"amount * 100 / amount":    "decimal(36,18)",
		"coalesce(rate / rate, 0)": "decimal(31,18)",
		"long / rate":              "decimal(38,12)",
		"amount * (rate / rate)":   "decimal(38,14)",
		"huge / huge":              "decimal(38,6)",
		"coin / coin":              "decimal(38,18)",
		"round(amount / rate, 2)":  "decimal(19,2)",
		"round(rate / rate, 24)":   "decimal(37,24)",
		"floor(amount / rate)":     "decimal(17,0)",
		"amount / rate * 1e0":      "float64",
		"n / 3":                    "float64",
	} {
		e, mistake := Value(text, scope)
		if mistake != nil {
			t.Errorf("%s: %v", text, mistake)
		} else if got := e.Type.String(); got != want {
			t.Errorf("%s is %s, not %s", text, got, want)
		}
	}
}

func TestAVariableIsAMistakeWhereverAnExpressionStands(t *testing.T) {
	scope := scopeOf(t, "day string")
	for _, text := range []string{
		"day = '${DAY}'", "day = 'it''s $${A} ${DAY:-mon}'", "day = ${DAY}", "date '${DAY}' is null",
	} {
		_, inValue := Value(text, scope)
		_, inCondition := Condition(text, scope)
		_, inSelection := Selection(text, scope)
		_, inSorting := Sorting(text, scope)
		for _, mistake := range append(inCondition, inValue, inSelection, inSorting) {
			if mistake == nil || mistake.Offset != strings.Index(text, "${DAY") ||
				!strings.Contains(mistake.Message, "write $${DAY") {
				t.Errorf("%s: the mistake is %#v", text, mistake)
			}
		}
	}
}

func TestTwoDollarsSpellTheStartOfAVariable(t *testing.T) {
	for text, want := range map[string]string{
		"'$${DAY}'": "${DAY}", "'$$ and $${'": "$$ and ${", "'^a${2}'": "^a${2}",
	} {
		if e, mistake := Value(text, nil); mistake != nil || e.Value != want {
			t.Errorf("%s is not %s: %v", text, want, mistake)
		}
	}
}
