package expr

import (
	"slices"
	"time"

	"github.com/lookupgen/lookupgen/runtime/param"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

var instantType = schema.TimestamptzOf(6)

func makeDate(c *call) *Expr {
	switch parts := c.args[0]; {
	case len(c.args) == 3:
		return failing("MakeDate").of(dateType, c.integer(0), c.integer(1), c.integer(2))
	case len(c.args) == 2:
		fail(c.at, "make_date takes a year, a month and a day, or the days since 1970")
	case parts.Type.Kind == schema.Struct:
		return let(parts, func(whole *Expr) *Expr {
			fields := mapped([]string{"year", "month", "day"}, func(name string) *Expr {
				return field(c.at, whole, name)
			})
			return makeDate(&call{c.name, c.at, slices.Repeat(c.nodes, 3), fields})
		})
	}
	return failing("DateFromDays").of(dateType, c.integer(0))
}

func makeTimestamp(c *call) *Expr {
	if len(c.args) == 1 {
		return failing("TimestampFromMicros").of(timestampType, c.integer(0))
	} else if len(c.args) < 6 {
		fail(c.at, "make_timestamp takes a year, a month, a day, an hour, a minute and a second, "+
			"or the microseconds since 1970")
	}
	return failing("MakeTimestamp").
		of(timestampType, c.integer(0), c.integer(1), c.integer(2), c.integer(3), c.integer(4), c.float(5))
}

func lastDay(c *call) *Expr {
	moment, digits := c.moment(0)
	return failing("LastDay").maybe(dateType, moment, digits)
}

func dateDiff(c *call) *Expr {
	unit := c.datePart(param.Units, "Unit")
	if c.args[1].Type.Kind == schema.Time || c.args[2].Type.Kind == schema.Time {
		if !c.isOfClock(unit) {
			fail(c.nodes[0].start, "a time of day has no %s", c.args[0].inMessage())
		}
		for i := 1; i <= 2; i++ {
			isTime := func(t schema.Type) bool { return t.Kind == schema.Time }
			c.args[i] = c.accept(i, "a time", schema.Of(schema.Time), isTime).as(timestampType)
		}
	}
	from, fromDigits := c.moment(1)
	to, toDigits := c.moment(2)
	return failing("DateDiff").maybe(int64Type, unit, from, fromDigits, to, toDigits)
}

// interval returns an argument that may have months.
func (c *call) interval(i int) *Expr {
	if text, isText := c.args[i].Value.(string); isText && c.args[i].literal {
		return intervalOf(c.nodes[i].start, text)
	}
	return c.accept(i, "an interval", durationType, func(t schema.Type) bool { return t.Kind == schema.Duration })
}

// micros returns a date or a timestamp as a timestamp of six digits.
func (c *call) micros(i int) *Expr {
	moment, digits := c.moment(i)
	if moment.Type.Precision == 6 {
		return moment
	}
	return failing("FloorToMicros").of(schema.Type{Kind: moment.Type.Kind, Precision: 6}, moment, digits)
}

// timeBucket takes a width and a time, and then an offset, an origin or a zone.
func timeBucket(c *call) *Expr {
	width, moment := c.interval(0), c.micros(1)
	length, isConstant := width.Value.(value.Decimal)
	switch {
	case width.monthsTimes != nil:
		fail(c.nodes[0].start, "the width of a bucket in months must be a constant")
	case width.months != 0 && length != value.Decimal{}:
		fail(c.nodes[0].start, "the width of a bucket has either months, or days and less, but not both")
	case width.months < 0, width.months == 0 && isConstant && value.SignDecimal(length) <= 0:
		fail(c.nodes[0].start, "the width of a bucket must be more than zero")
	}
	// Weeks start on a Monday.
	start := time.Date(2000, time.January, 3, 0, 0, 0, 0, time.UTC)
	origin := constant(timestampType, value.DecimalOf(start.UnixMicro()))
	isDate := c.args[1].Type.Kind == schema.Date
	var e *Expr
	switch {
	case len(c.args) == 2:
		e = bucket(width, moment, origin)
	case c.args[2].Type.Kind == schema.Duration:
		offset := c.args[2]
		e = shift(c.at, "+", bucket(width, shift(c.at, "-", moment, offset), origin), offset)
	case c.args[2].Type.Kind == schema.String && moment.Type.Kind == schema.Timestamptz && !c.args[2].spellsMoment():
		return c.zonedBucket(width, moment, origin)
	default:
		isDate = isDate && !c.args[2].Type.IsTimestamp()
		e = bucket(width, moment, finiteOrNull(c.micros(2)))
	}
	if isDate {
		return cast(c.at, e, dateType)
	}
	return e
}

func (e *Expr) spellsMoment() bool {
	text, _ := e.Value.(string)
	_, err := value.ParseMoment(text)
	return err == nil
}

func bucket(width, moment, origin *Expr) *Expr {
	t, _ := common(moment.Type, origin.Type)
	if width.months != 0 {
		return failing("MonthBucket").of(t, labelled("Months", int(width.months)), moment, origin)
	}
	return failing("TimeBucket").of(t, width, moment, origin)
}

// zonedBucket follows the zone's clocks for a width of whole days or months. Any other width is a fixed length of time.
func (c *call) zonedBucket(width, moment, origin *Expr) *Expr {
	length, isConstant := width.Value.(value.Decimal)
	if !isConstant {
		fail(c.nodes[0].start, "with a time zone, the width of a bucket must be a constant")
	}
	zone := c.zone(2)
	if micros, _ := value.FitDecimal[int64](length); micros%(24*time.Hour).Microseconds() != 0 {
		return bucket(width, moment, inZone(origin, zone))
	}
	return inZone(bucket(width, inZone(moment, zone), origin), zone)
}
