package expr

import (
	"regexp"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/types"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

func trim(name string) func(*call) *Expr {
	return func(c *call) *Expr {
		if text := c.text(0); len(c.args) == 1 {
			return pure(name).of(text.Type, text)
		}
		return Func{Package: "strings", Name: name}.of(c.text(0).Type, c.text(0), c.text(1))
	}
}

func length(c *call) *Expr {
	if kind := c.args[0].Type.Kind; kind == schema.List || kind == schema.Map {
		return Func{Package: types.Runtime + "column", Name: "Length"}.of(int64Type, c.args[0])
	}
	return pure("Length").of(int64Type, c.text(0))
}

func substr(c *call) *Expr {
	count := symbol("ToTheEnd")
	if len(c.args) == 3 {
		count = c.integer(2)
	}
	return pure("Substr").of(c.text(0).Type, c.text(0), c.integer(1), count)
}

// search is a function that looks for one string in another, by their collation.
func search(f Func, result schema.Type) func(*call) *Expr {
	return func(c *call) *Expr {
		text, wanted := alignForCompare(c.at, c.text(0), c.text(1))
		return f.of(result, text, wanted)
	}
}

func like(c *call) *Expr {
	if c.name == "ilike" {
		c.args[0] = c.text(0).as(schema.NocaseString())
	}
	return search(pure("Like"), boolType)(c)
}

func (c *call) texts() (texts []*Expr, t schema.Type) {
	t = stringType
	for i, arg := range c.args {
		t.Nocase = t.Nocase || arg.Type.Nocase
		texts = append(texts, cast(c.nodes[i].start, arg, stringType))
	}
	return texts, t
}

// concatenate binds ||, which is NULL if either side is.
func concatenate(c *call) *Expr {
	if a, b := c.args[0], c.args[1]; a.Type.Kind == schema.Bytes && b.Type.Kind == schema.Bytes {
		return building("Concat").of(a.Type, a, b)
	}
	if slices.ContainsFunc(c.args, isList) {
		return joinLists(c.at, c.args...)
	}
	texts, t := c.texts()
	if first := texts[0]; first.Op == Call && first.Func.Name == "Concat" {
		texts = append(first.Args[:len(first.Args):len(first.Args)], texts[1])
	}
	return building("Concat").of(t, texts...)
}

// concat ignores NULLs.
func concat(c *call) *Expr {
	if slices.ContainsFunc(c.args, isList) {
		return concatLists(c)
	}
	texts, t := c.texts()
	for i, text := range texts {
		texts[i] = coalesce(text, constant(stringType, ""))
	}
	return building("Concat").of(t, texts...)
}

// pattern compiles argument 1 with the options in argument i, if there is such an argument. extra lists the options
// that this function takes beside c, i and s.
func (c *call) pattern(i int, extra string) (pattern *Expr, options string) {
	var text string
	if c.args[1].Op != ParamValue {
		text = c.constantText(1)
	}
	if i < len(c.args) {
		options = c.constantText(i)
	}
	for _, option := range options {
		switch {
		case option == 'i' || option == 's':
			text = "(?" + string(option) + ")" + text
		case option != 'c' && !strings.ContainsRune(extra, option):
			fail(c.nodes[i].start, "%s has no option %c, only c, i and s%s", c.name, option,
				strings.ReplaceAll(extra, "g", ", and g"))
		}
	}
	if compiled := c.compiledParam(1, Func{Package: "regexp", Name: "Compile"}, text); compiled != nil {
		return compiled, options
	}
	_, err := regexp.Compile(text)
	return c.static(Func{Package: "regexp", Name: "MustCompile"}, text, err), options
}

func regexpMatches(c *call) *Expr {
	pattern, _ := c.pattern(2, "")
	return pure("RegexpMatches").of(boolType, c.text(0), pattern)
}

func regexpExtract(c *call) *Expr {
	pattern, _ := c.pattern(3, "")
	group := symbol("WholeMatch")
	if len(c.args) > 2 {
		group = c.integer(2)
	}
	return pure("RegexpExtract").of(c.text(0).Type, c.text(0), pattern, group)
}

func regexpReplace(c *call) *Expr {
	pattern, options := c.pattern(3, "g")
	which := symbol("FirstMatch")
	if strings.Contains(options, "g") {
		which = symbol("EveryMatch")
	}
	return building("RegexpReplace").of(c.text(0).Type, c.text(0), pattern, c.text(2), which)
}
