package value

import "encoding/binary"

// DayCache reads the usual spelling of a timestamp quickly. Neighbouring rows
// mostly share their day, so it remembers the last one.
type DayCache struct {
	// month and day are the last day's text, as words.
	month   uint64
	day     uint16
	seconds int64
}

// Quick reads text exactly like 2006-01-02 15:04:05, with T or a space, and perhaps a fraction
// that digits can hold. It reports false for anything else, which is then for ParseMoment.
func (c *DayCache) Quick(s string, digits int) (ticks int64, ok bool) {
	const whole = len("2006-01-02 15:04:05")
	if len(s) < whole || len(s) > whole+1+digits || s[10] != ' ' && s[10] != 'T' {
		return 0, false
	}
	raw := Raw(s)
	if (binary.LittleEndian.Uint64(raw) != c.month || binary.LittleEndian.Uint16(raw[8:]) != c.day || c.day == 0) &&
		!c.readDay(s[:10]) {
		return 0, false
	}
	// After the xor a digit is its value and a colon is 0; adding its room sets the top bit of a byte that is too
	// large.
	const pattern, room, tops = 0x30303A30303A3030, 0x767A7F767A7F767D, 0x8080808080808080
	clock := binary.LittleEndian.Uint64(raw[11:]) ^ pattern
	pairs := clock*10 + clock>>8
	hour, minute, second := int64(pairs&0xFF), int64(pairs>>24&0xFF), int64(pairs>>48&0xFF)
	if (clock+room|clock)&tops != 0 || hour > 23 {
		return 0, false
	}
	var fraction int64
	if len(s) > whole {
		if s[whole] != '.' || len(s) == whole+1 {
			return 0, false
		}
		for _, digit := range raw[whole+1:] {
			if digit-'0' > 9 {
				return 0, false
			}
			fraction = fraction*10 + int64(digit-'0')
		}
		fraction *= int64(powers64[digits-(len(s)-whole-1)])
	}
	return (c.seconds+hour*3600+minute*60+second)*int64(powers64[digits]) + fraction, true
}

// readDay takes only days that every precision can hold.
func (c *DayCache) readDay(s string) bool {
	in := cursor{rest: s}
	day := civil{year: in.number(4, 4)}
	in.expectAny("-")
	day.month = in.number(2, 2)
	in.expectAny("-")
	day.day = in.number(2, 2)
	m, err := day.moment()
	if in.failed || err != nil || day.year < 1678 || day.year > 2261 {
		return false
	}
	c.month, c.day, c.seconds = binary.LittleEndian.Uint64(Raw(s)), binary.LittleEndian.Uint16(Raw(s)[8:]), m.Seconds
	return true
}
