package expr

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/lookupgen/lookupgen/internal/setting"
)

// Error is a mistake at a byte offset of an expression's text.
type Error struct {
	Offset  int
	Message string
}

func (e *Error) Error() string { return e.Message }

// reported is the Error of an expression that uses a name whose own mistake is reported elsewhere.
var reported = new(Error)

// Silent reports whether the mistake needs no report of its own.
func (e *Error) Silent() bool { return e == reported }

// fail unwinds to the exported function that was called, which returns the mistake.
func fail(offset int, format string, args ...any) {
	panic(&Error{offset, fmt.Sprintf(format, args...)})
}

func catch(mistake **Error) {
	if cause := recover(); cause != nil {
		found, isMistake := cause.(*Error)
		if !isMistake {
			panic(cause)
		}
		*mistake = found
	}
}

type tokenKind uint8

const (
	endToken tokenKind = iota
	wordToken
	quotedToken // a "name"
	stringToken
	numberToken
	symbolToken
	paramToken // a $name
)

type token struct {
	kind       tokenKind
	text       string // without quotes
	start, end int
}

var tokenPattern = regexp.MustCompile(`^(?:\s+|--.*|(?s:/\*.*?\*/)|` +
	`([\pL_][\pL\pN\pM_$]*)|("(?:[^"]|"")*")|('(?:[^']|'')*')|((?:\d+(?:_\d+)*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|` +
	`(<<=|>>=|->>|->|<<|>>|&&|:=|<=|>=|<>|!=|==|\|\||::|//|\*\*|[-+*/%^=<>(),.\[\]:{}&|]))`)

var paramPattern = regexp.MustCompile(`^\$[\pL_][\pL\pN\pM_]*`)

func lex(text string) (tokens []token) {
	for at := 0; at < len(text); {
		if name := paramPattern.FindString(text[at:]); name != "" {
			tokens = append(tokens, token{paramToken, name[1:], at, at + len(name)})
			at += len(name)
			continue
		}
		match := tokenPattern.FindStringSubmatch(text[at:])
		if match == nil {
			failUnknown(text, at)
		}
		for kind := wordToken; kind <= symbolToken; kind++ {
			if match[kind] == "" {
				continue
			}
			t := token{kind, match[kind], at, at + len(match[kind])}
			if t.is("&&") {
				fail(at, "unexpected &&; write and")
			}
			if kind == quotedToken || kind == stringToken {
				quote := t.text[:1]
				t.text = strings.ReplaceAll(t.text[1:len(t.text)-1], quote+quote, quote)
			}
			if kind == stringToken {
				refuseVariables(match[kind], at)
				t.text = strings.ReplaceAll(t.text, "$${", "${")
			}
			tokens = append(tokens, t)
		}
		at += len(match[0])
	}
	return append(tokens, token{start: len(text), end: len(text)})
}

// variablePattern matches ${NAME}, as a setting may have it, or the escape $${.
var variablePattern = regexp.MustCompile(`\$\$\{|\$\{[A-Za-z_]\w*(?::-[^}]*)?\}|\$\{file:[^}]+\}`)

// refuseVariables fails at a ${NAME} in a string literal that starts at an offset, as nothing would replace it.
func refuseVariables(literal string, at int) {
	for _, span := range variablePattern.FindAllStringIndex(literal, -1) {
		if found := literal[span[0]:span[1]]; found != "$${" {
			failVariable(at+span[0], found)
		}
	}
}

func failVariable(at int, variable string) {
	source, asParam := "a file", ""
	if names := setting.Names(variable); names != nil {
		source, asParam = "the environment", "; a parameter is written $"+names[0]+", outside any quotes"
	}
	fail(at, "%s comes from %s only in a setting, and not in an expression; "+
		"for those very characters in a string, write $%[1]s%[3]s", variable, source, asParam)
}

func failUnknown(text string, at int) {
	if span := variablePattern.FindStringIndex(text[at:]); span != nil && span[0] == 0 && text[at+1] == '{' {
		failVariable(at, text[at:at+span[1]])
	}
	switch first := []rune(text[at:])[0]; first {
	case '"', '\'':
		fail(at, "this %c is never closed", first)
	case '`':
		fail(at, "a name is quoted with double quotes")
	case '!':
		fail(at, "unexpected !; write not")
	default:
		fail(at, "unexpected %q", first)
	}
}

// cursor walks the tokens of a text.
type cursor struct {
	text   string
	tokens []token
	at     int
	depth  int
}

func newCursor(text string) *cursor { return &cursor{text: text, tokens: lex(text)} }

func (c *cursor) peek(ahead int) token { return c.tokens[min(c.at+ahead, len(c.tokens)-1)] }

func (c *cursor) take() token {
	t := c.peek(0)
	c.at = min(c.at+1, len(c.tokens)-1)
	return t
}

// is reports whether t is this keyword or symbol.
func (t token) is(word string) bool {
	return (t.kind == wordToken || t.kind == symbolToken) && strings.EqualFold(t.text, word)
}

func (t token) isName() bool { return t.kind == wordToken || t.kind == quotedToken }

// accept takes these keywords or symbols if they come next.
func (c *cursor) accept(words ...string) bool {
	for i, word := range words {
		if !c.peek(i).is(word) {
			return false
		}
	}
	c.at += len(words)
	return true
}

func (c *cursor) expect(word string) {
	if !c.accept(word) {
		c.unexpected(word)
	}
}

func (c *cursor) name() token {
	if !c.peek(0).isName() {
		c.unexpected("a name")
	}
	return c.take()
}

func (c *cursor) unexpected(wanted string) {
	t := c.peek(0)
	if t.kind == endToken {
		fail(t.start, "expected %s, but the text ends", wanted)
	}
	fail(t.start, "expected %s, not %s", wanted, c.text[t.start:t.end])
}

func (c *cursor) expectEnd() {
	if c.peek(0).kind != endToken {
		c.unexpected("an operator or the end")
	}
}

// maxDepth is how deeply an expression may nest, and maxTypeDepth a type.
const maxDepth, maxTypeDepth = 200, 32

func (c *cursor) descend(most int) (ascend func()) {
	c.depth++
	if c.depth > most {
		fail(c.peek(0).start, "this nests deeper than the limit of %d", most)
	}
	return func() { c.depth-- }
}
