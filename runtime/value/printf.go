package value

import (
	"math"
	"strconv"
	"strings"
)

// Arg is an argument of Printf.
type Arg struct {
	kind    argKind
	integer Decimal
	float   float64
	text    string
}

type argKind uint8

const (
	textArg argKind = iota
	integerArg
	floatArg
	boolArg
)

// argKinds has the name of each kind, and the verbs that print it, the usual one first.
var argKinds = [...]struct{ name, verbs string }{
	textArg:    {"a string", "s"},
	integerArg: {"an integer", "diuxXobBc"},
	floatArg:   {"a float or a decimal", "fFeEgGaA"},
	boolArg:    {"a bool", "sdiuxXobB"},
}

// TextArg returns a string as an argument.
func TextArg(s string) Arg { return Arg{kind: textArg, text: s} }

// IntArg returns an integer as an argument.
func IntArg(n Decimal) Arg { return Arg{kind: integerArg, integer: n} }

// FloatArg returns a float as an argument.
func FloatArg(f float64) Arg { return Arg{kind: floatArg, float: f} }

// BoolArg returns a boolean as an argument.
func BoolArg(b bool) Arg {
	return Arg{kind: boolArg, integer: DecimalOf(IntFromBool(b)), text: TextFromBool(b)}
}

// directive is what follows a percent sign: [n$][flags][width][.precision][size]verb.
type directive struct {
	isLeft, hasZeros, isAlternate bool
	// sign is the plus or the space before a number that is not negative, and separator parts its thousands.
	sign, separator byte
	// precision is -1 if there is none.
	width, precision int
	// size is the bits to which h or hh cuts an integer, or 0.
	size int
	verb byte
}

// formatReader walks a format, and counts the arguments that it has taken.
type formatReader struct {
	rest                string
	next                int
	isNumbered, inOrder bool
}

// Printf formats its arguments as DuckDB's printf does. Widths and precisions count characters.
func Printf(e *Eval, format string, args ...Arg) string {
	text, r := e.scratch, formatReader{rest: format}
	for !e.Failed() && !e.Exceeds(len(text)) {
		plain, rest, found := strings.Cut(r.rest, "%")
		text, r.rest = append(text, plain...), rest
		if !found {
			return e.keep(text)
		} else if r.accept('%') {
			text = append(text, '%')
			continue
		}
		number := r.argumentNumber()
		d := r.directive(e, args)
		arg := r.argument(e, args, number)
		if kind := argKinds[arg.kind]; !e.Failed() && strings.IndexByte(kind.verbs, d.verb) < 0 {
			e.Failf("%q does not print %s; use %%%c", "%"+string(rune(d.verb)), kind.name, kind.verbs[0])
		} else if !e.Failed() {
			text = d.append(e, text, arg)
		}
	}
	return ""
}

func (r *formatReader) accept(c byte) bool {
	isNext := r.rest != "" && r.rest[0] == c
	if isNext {
		r.rest = r.rest[1:]
	}
	return isNext
}

// number reads digits, and returns -1 if there are none.
func (r *formatReader) number() int64 {
	digits := r.rest[:len(r.rest)-len(strings.TrimLeft(r.rest, "0123456789"))]
	if digits == "" {
		return -1
	}
	r.rest = r.rest[len(digits):]
	n, _ := strconv.ParseInt(digits, 10, 64) // one that is too large is the greatest int64
	return n
}

// argumentNumber reads the 2$ of %2$d, and returns -1 if there is none.
func (r *formatReader) argumentNumber() int64 {
	start := r.rest
	if n := r.number(); n >= 0 && r.accept('$') {
		return n
	}
	r.rest = start
	return -1
}

// argument returns the argument of a number, or for -1, the next one.
func (r *formatReader) argument(e *Eval, args []Arg, number int64) Arg {
	if number < 0 {
		r.next++
		number, r.inOrder = int64(r.next), true
	} else {
		r.isNumbered = true
	}
	switch {
	case r.inOrder && r.isNumbered:
		e.Failf("the format numbers some of its arguments, but not all")
	case number < 1 || number > int64(len(args)):
		e.Failf("the format needs argument %d, but has %d", number, len(args))
	default:
		return args[number-1]
	}
	return Arg{}
}

// count reads a width or a precision, which a star takes from the next argument. It is 0 if there is none.
func (r *formatReader) count(e *Eval, args []Arg) int {
	n := max(r.number(), 0)
	if n == 0 && r.accept('*') {
		arg := r.argument(e, args, -1)
		var fits bool
		n, fits = FitDecimal[int64](arg.integer)
		if arg.kind != integerArg || !fits {
			e.Failf("a star in the format takes an integer")
		}
	}
	if e.isTooWide(int64(min(magnitude(n), math.MaxInt64))) {
		return 0
	}
	return int(n)
}

func (r *formatReader) directive(e *Eval, args []Arg) directive {
	d := directive{precision: -1}
	for ; r.rest != "" && strings.IndexByte("-+ 0#,'_", r.rest[0]) >= 0; r.rest = r.rest[1:] {
		switch flag := r.rest[0]; flag {
		case '-':
			d.isLeft = true
		case '+', ' ':
			d.sign = max(d.sign, flag)
		case '0':
			d.hasZeros = true
		case '#':
			d.isAlternate = true
		default:
			d.separator = flag
		}
	}
	d.width = r.count(e, args)
	if d.width < 0 {
		d.isLeft, d.width = true, -d.width
	}
	if r.accept('.') {
		if strings.HasPrefix(r.rest, "d") {
			d.separator = '.'
		}
		d.precision = max(r.count(e, args), 0)
	}
	if r.accept('h') {
		d.size = 16 >> IntFromBool(r.accept('h'))
	}
	r.rest = strings.TrimLeft(r.rest, "lLjzt")
	if r.rest == "" {
		e.Failf("the format ends inside a directive; a percent sign is %%%%")
		return d
	}
	d.verb, r.rest = r.rest[0], r.rest[1:]
	return d
}
