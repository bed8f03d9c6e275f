package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lookupgen/lookupgen/gen/internal/diag"
	"github.com/lookupgen/lookupgen/runtime/param"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// datePart returns the part or the unit of a date that the first argument names. That is a constant, or a parameter,
// which the function read of package param looks up among the same words.
func (c *call) datePart(words param.Words, read string) *Expr {
	if part := c.compiledParam(0, paramFunc(read), ""); part != nil {
		return part
	}
	word := strings.ToLower(c.constantText(0))
	at, err := words.Find(word)
	if err != nil {
		fail(c.nodes[0].start, "unknown part of a date, %s%s", c.args[0].inMessage(), diag.Suggest(word, words.Usual()))
	}
	return symbol(words[at].Constant)
}

// isOfClock reports whether a time of day has the part or the unit that the first argument names.
func (c *call) isOfClock(part *Expr) bool {
	if part.HasParam() {
		fail(c.nodes[0].start, "a time of day has only some parts, so this one must be a constant")
	}
	return slices.Contains([]string{
		"Hour", "Minute", "Second", "Millisecond", "InHours", "InMinutes", "InSeconds", "InMilliseconds",
		"InMicroseconds",
	}, part.Func.Name)
}

func part(name string) function {
	return function{1, 1, func(c *call) *Expr { return extract(c, symbol(name), 0) }}
}

func datePart(c *call) *Expr { return extract(c, c.datePart(param.Parts, "Part"), 1) }

func extract(c *call, part *Expr, i int) *Expr {
	moment, digits := c.finiteMoment(i, c.args[i].Type.Kind == schema.Time && c.isOfClock(part))
	return pure("Extract").of(int64Type, moment, digits, part)
}

// finiteMoment returns an argument from which a number is extracted, as a finite timestamp, and its digits of a second.
// An infinite value is NULL if the argument may be NULL, and otherwise a row error. isMicros is set for a time or a
// duration.
func (c *call) finiteMoment(i int, isMicros bool) (e, digits *Expr) {
	if isMicros {
		return c.args[i].as(timestampType), digitsArg(timestampType)
	}
	moment, digits := c.moment(i)
	if moment.IsNullConst() || !value.HasInfinity(moment.Type.Precision) {
		return moment, digits
	}
	if !moment.Nullable {
		return finite(moment), digits
	}
	return finiteOrNull(moment), digits
}

// finiteOrNull returns a timestamp of up to six digits that is NULL where it is infinite.
func finiteOrNull(moment *Expr) *Expr {
	if moment.IsNullConst() {
		return moment
	}
	checked := finite(moment)
	checked.Func.Trial = true
	return build(Try, checked.Type, true, checked)
}

func dateTrunc(c *call) *Expr {
	part := c.datePart(param.TruncatedParts, "TruncatedPart")
	moment, digits := c.moment(1)
	if c.args[1].Type.Kind == schema.Date {
		moment = cast(c.at, moment, timestampType)
		digits = digitsArg(timestampType)
	}
	return failing("Truncate").of(moment.Type, moment, digits, part)
}

// CheckLayout returns an error if a strftime pattern cannot be used for parsing.
func CheckLayout(pattern string) error {
	layout, err := value.ParseLayout(pattern)
	if err == nil && layout.Has(value.PrintOnlyVerbs) {
		err = errors.New("%w, %u, %V and %G can be printed but not read")
	}
	return err
}

func strftime(c *call) *Expr {
	moment, digits := c.moment(0)
	if layout := c.compiledParam(1, pure("ParseLayout"), ""); layout != nil {
		return building("Strftime").of(stringType, moment, digits, layout)
	}
	pattern := c.constantText(1)
	_, err := value.ParseLayout(pattern)
	return building("Strftime").of(stringType, moment, digits, c.static(pure("MustLayout"), pattern, err))
}

func strptime(c *call) *Expr {
	if layout := c.compiledParam(1, paramFunc("ReadLayout"), ""); layout != nil {
		return failing("Strptime").of(timestampType, c.text(0), digitsArg(timestampType), layout)
	}
	pattern := c.constantText(1)
	static := c.static(pure("MustLayout"), pattern, CheckLayout(pattern))
	t, layout := timestampType, value.MustLayout(pattern)
	if layout.Has("z") {
		t.Kind = schema.Timestamptz
	}
	if layout.Has("n") {
		t.Precision = 9
	}
	return failing("Strptime").of(t, c.text(0), digitsArg(t), static)
}

func tryStrptime(c *call) *Expr {
	e := strptime(c)
	if e.IsNullConst() {
		return e
	}
	e.Func.Trial = true
	return build(Try, e.Type, true, e)
}

func epoch(c *call, to int) *Expr {
	kind := c.args[0].Type.Kind
	moment, _ := c.finiteMoment(0, kind == schema.Duration || kind == schema.Time)
	if moment.Type.Precision > to {
		// DuckDB rounds a timestamp towards zero here.
		return failing("Quo").of(int64Type, moment,
			constant(int64Type, value.Upscale(value.DecimalOf(int8(1)), moment.Type.Precision-to)))
	}
	return failing("Retick").of(int64Type, moment, digitChangeArg(moment.Type.Precision, to))
}

func epochMillis(c *call) *Expr {
	if c.args[0].Type.IsInteger() {
		// A cast from timestamp(3) would take the greatest integer for infinity.
		return failing("Mul").of(timestampType, c.integer(0), constant(int64Type, value.DecimalOf(int64(1000))))
	}
	return epoch(c, 3)
}

func epochSeconds(c *call) *Expr {
	return failing("DivFloat").of(float64Type, cast(c.at, epoch(c, 6), float64Type), constant(float64Type, 1e6))
}

// CheckZone returns an error if no time zone has this name.
func CheckZone(name string) error {
	if _, err := time.LoadLocation(name); err != nil || name == "" || name == "Local" || name == "localtime" {
		return fmt.Errorf("unknown time zone %q; zones are named like Europe/Paris, or UTC", name)
	}
	return nil
}

// zone returns the time zone that an argument names. Only a constant's name is checked before the job runs.
func (c *call) zone(i int) *Expr {
	if zone := c.compiledParam(i, paramFunc("Zone"), ""); zone != nil {
		return zone
	}
	if e := c.args[i]; e.Op != Const || e.IsNullConst() {
		return failing("ZoneNamed").of(bytesType, c.text(i))
	}
	name := c.constantText(i)
	if err := CheckZone(name); err != nil {
		fail(c.nodes[i].start, "%v", err)
	}
	return &Expr{Op: Static, Func: pure("MustZone"), Value: name}
}

func atTimeZone(c *call) *Expr {
	zone := c.zone(1)
	moment, _ := c.moment(0)
	return inZone(moment, zone)
}

// inZone turns an instant into a zone's clock reading, and a clock reading into an instant.
func inZone(moment, zone *Expr) *Expr {
	digits := digitsArg(moment.Type)
	if moment.Type.Kind == schema.Timestamptz {
		return failing("WallClock").of(schema.TimestampOf(moment.Type.Precision), moment, digits, zone)
	}
	return failing("Instant").of(schema.TimestamptzOf(moment.Type.Precision), moment, digits, zone)
}
