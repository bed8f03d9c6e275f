package setting

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestAParameterInASettingStaysAValue(t *testing.T) {
	const leaves, pattern, server = "would not stay below", "for a pattern", "only after the host"
	environment := func(name string) (string, bool) {
		text, isSet := map[string]string{"x": "other", "BASE": "postgres://me@db", "DIR": "/data"}[name]
		return text, isSet
	}
	for _, c := range []struct {
		form               Form
		text, value        string
		expanded, mistakes string
	}{
		{Plain, "t_${x}_$${x}", "a'${DIR}", "t_a'${DIR}_${x}", ""},
		{Plain, "${x:-none}", "", "none", ""},
		{Plain, "${DIR:-raw/${x}}", "a", "", "cannot hold another"},
		{Path, "${DIR}/day=${x}/*.csv", "2026-04-03", "/data/day=2026-04-03/*.csv", ""},
		{Path, "../raw/${x}/", "2026/04", "../raw/2026/04/", ""},
		{Path, "raw/orders${x}.csv", "", "raw/orders.csv", ""},
		{Path, "raw/{a,${x}}.csv", "b", "raw/{a,b}.csv", ""},
		{Path, "raw/${x}.csv", "a..b, c", "raw/a..b, c.csv", ""},
		{Path, "raw/${x}.csv", "a,", "raw/a,.csv", ""},
		{Path, "s3://lake-${x}/orders/", "dev", "s3://lake-dev/orders/", ""},
		{Path, "${x}/a.csv", ".", "./a.csv", ""},
		{Path, "${x}", "./raw/a.csv", "./raw/a.csv", ""},
		{Path, "${x}", "./../a.csv", "", leaves},
		{Path, "${x}/", ".", "", leaves},
		{Path, "raw/${x}.csv", "../a", "", leaves},
		{Path, "raw/day=${x}/", "a/../..", "", leaves},
		{Path, "raw/${x}/", "", "", leaves},
		{Path, "raw/${x}/", ".", "", leaves},
		{Path, "raw/.${x}/", ".", "", leaves},
		{Path, "raw/${x}${x}/a", ".", "", leaves},
		{Path, "raw/{a,${x}}/b", "..", "", leaves},
		{Path, "raw/${x}", "a/", "", leaves},
		{Path, "${x}/a.csv", "/etc", "", leaves},
		{Path, "${x}/a.csv", "", "", leaves},
		{Path, "${x}", "-", "", "standard stream"},
		{Path, "raw/${x}.csv", "*", "", pattern},
		{Path, "raw/${x}.csv", `..\a`, "", pattern},
		{Path, "raw/{a,${x}}.csv", "b,c", "", pattern},
		{Path, "raw/[${x}].csv", "a-z", "", "square brackets"},
		{URL, "${BASE}/shop_${x}", "a/b?host=c", "postgres://me@db/shop_a%2Fb%3Fhost%3Dc", ""},
		{URL, "postgres://db/shop?application_name=${x}", "a b&c", "postgres://db/shop?application_name=a%20b%26c", ""},
		{URL, "${x}", "postgres://db/shop", "", server},
		{URL, "postgres://${x}/shop", "db", "", server},
		{URL, "${BASE}${x}", ".example", "", server},
		{URL, "postgres://db/shop?sslmode=require&host=${x}", "a", "", server},
		{URL, "postgres://db/shop?${x}=a", "host", "", "not its name"},
		{URL, "postgres://db/shop?password=${x}", "a", "", "secret"},
		{URL, "https://catalog/api/${x}/v1", "..", "", leaves},
	} {
		expanded, err := (&Setting{Form: c.form}).Expand(c.text, Params{"x": c.value}, environment)
		if expanded != c.expanded || (err == nil) != (c.mistakes == "") ||
			err != nil && !strings.Contains(err.Error(), c.mistakes) {
			t.Errorf("%s with %q gives %q, %v", c.text, c.value, expanded, err)
		}
	}
}

func TestAParameterIsNoSecret(t *testing.T) {
	if _, err := (&Setting{Secret: true}).Expand("${x}", Params{"x": "a"}, nil); err == nil {
		t.Error("a parameter was taken for a password")
	}
}

func TestNamesLeavesOutWhatIsEscaped(t *testing.T) {
	if names := Names("${a}/$${b}/${c:-d}/${file:e}"); !slices.Equal(names, []string{"a", "c"}) {
		t.Errorf("the names are %q", names)
	}
}

func TestADurationMayBeSpelledAsAParameterIs(t *testing.T) {
	if d, err := ParseDuration("25:01:02.5"); err != nil || d != 25*time.Hour+62500*time.Millisecond {
		t.Errorf("it is %v, %v", d, err)
	}
}
