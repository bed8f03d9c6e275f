package text

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
)

// drawNested returns an array or an object, from few enough parts that their gaps repeat.
func drawNested(random *rand.Rand, depth int) string {
	scalars := []string{"1", "20", "-3.5e2", `"a"`, `"],\"{"`, "null", "true"}
	keys := []string{`"k":`, `"a key that is longer than two words": `}
	isObject := random.IntN(2) == 0
	var items []string
	for range random.IntN(4) {
		item := scalars[random.IntN(len(scalars))]
		if depth > 0 && random.IntN(3) == 0 {
			item = drawNested(random, depth-1)
		}
		if isObject {
			item = keys[random.IntN(len(keys))] + item
		}
		items = append(items, item)
	}
	joined := strings.Join(items, []string{",", ", "}[random.IntN(2)])
	if isObject {
		return "{" + joined + "}"
	}
	return "[" + joined + "]"
}

func TestPredictedGapsPassOnlyValidJSON(t *testing.T) {
	const strays = "[]{},:\"0 \n"
	random := rand.New(rand.NewPCG(1, 2))
	var r Run
	start := gap{next: [2]*gap{&noGap, &noGap}}
	passed := 0
	for range 50_000 {
		value := drawNested(random, 2)
		if random.IntN(2) == 0 {
			at := 1 + random.IntN(len(value)-1)
			value = value[:at] + string(strays[random.IntN(len(strays))]) + value[at+random.IntN(2):]
		}
		r.text = value + strings.Repeat("\n", 2*slack)
		r.findJSONMarks()
		end := r.skipNested(&start, 0)
		if end == 0 {
			continue
		}
		passed++
		if found := r.text[:end]; !json.Valid([]byte(found)) || strings.Contains(found, "\n") {
			t.Fatalf("%q passes as far as %q", value, found)
		}
	}
	if passed < 10_000 {
		t.Errorf("only %d values passed", passed)
	}
}
