package mysql

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// setLimits adds the limits that a column's sizes do not tell. Even a strict session silently changes some values that
// are outside them.
func setLimits(live *sqltext.Live, mostBytes int64, version string) {
	isMariaDB := strings.Contains(version, "MariaDB")
	switch live.Type {
	case "bit":
		live.Unsigned = true
		_, _ = fmt.Sscanf(live.FullType, "bit(%d)", &live.Bits) // If this fails, the server checks the size.
	case "year": // The server would take 26 for 2026.
		live.Holds = func(spelled string) bool {
			year, _, _ := strings.Cut(spelled, ".")
			return len(year) == 4 && year >= "1901" && year <= "2155"
		}
	case "time":
		live.LongestTime = (839*time.Hour - time.Second).Microseconds()
		if isMariaDB {
			live.LongestTime += 999_999
		}
	case "timestamp":
		end := "2038-01-19 03:14:08"
		if isMariaDB && isAtLeast(version, 11, 5) {
			end = "2106-02-07 06:28:16"
		}
		live.Holds = func(spelled string) bool { return spelled > "1970-01-01 00:00:00" && spelled < end }
	case "binary": // The server would pad a shorter value with zeros.
		live.Holds = func(spelled string) bool { return int64(len(spelled)) == mostBytes }
	case "json": // MariaDB describes its json as longtext.
		live.Holds = keepsNumbers
	case "enum", "set":
		live.Holds = holdsLabels(live)
	default:
		if live.Kind == schema.String || live.Kind == schema.Bytes {
			live.Holds = holdsText(live, mostBytes)
		}
	}
}

func isAtLeast(version string, major, minor int) bool {
	found := make([]int, 2)
	_, err := fmt.Sscanf(version, "%d.%d", &found[0], &found[1])
	return err == nil && slices.Compare(found, []int{major, minor}) >= 0
}

// lacks has, for the common character sets, the test of a character that is not in it.
var lacks = map[string]func(rune) bool{
	"ascii": func(r rune) bool { return r >= utf8.RuneSelf },
	"latin1": func(r rune) bool {
		return r > 0xFF && !strings.ContainsRune("€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ", r)
	},
	"utf8":    func(r rune) bool { return r > 0xFFFF },
	"utf8mb3": func(r rune) bool { return r > 0xFFFF },
}

// holdsText tests the characters, and the bytes, by which text and blob columns are limited. No character set takes
// less than a byte for a character.
func holdsText(live *sqltext.Live, mostBytes int64) func(string) bool {
	isLacking, size := lacks[live.Charset], utf8.RuneCountInString
	if live.Kind == schema.Bytes || strings.HasPrefix(live.Charset, "utf8") {
		size = func(spelled string) int { return len(spelled) }
	}
	return func(spelled string) bool {
		fits := mostBytes == 0 || int64(len(spelled)) <= mostBytes || int64(size(spelled)) <= mostBytes
		return fits && (isLacking == nil || !strings.ContainsFunc(spelled, isLacking))
	}
}

var (
	quotedLabel  = regexp.MustCompile(`'((?:[^']|'')*)'`)
	labelEscapes = strings.NewReplacer("''", "'", `\\`, `\`, `\n`, "\n", `\r`, "\r", `\0`, "\x00")
)

// holdsLabels takes only the labels of an enum or a set, as the server reads a number as a label's place.
func holdsLabels(live *sqltext.Live) func(string) bool {
	labels := map[string]bool{}
	for _, match := range quotedLabel.FindAllStringSubmatch(live.FullType, -1) {
		labels[labelEscapes.Replace(match[1])] = true
	}
	isUnknown := func(label string) bool {
		// information_schema shows a character of four bytes as a question mark, or its label in hexadecimal.
		return !labels[label] && !strings.ContainsFunc(label, lacks["utf8mb3"])
	}
	if live.Type == "enum" {
		return func(spelled string) bool { return !isUnknown(spelled) }
	}
	return func(spelled string) bool {
		return spelled == "" || !slices.ContainsFunc(strings.Split(spelled, ","), isUnknown)
	}
}

// keepsNumbers reports whether MySQL gives back every number of some JSON with the value that it has there.
func keepsNumbers(document string) bool {
	for i := 0; i < len(document); i++ {
		if document[i] == '"' {
			for i++; i < len(document) && document[i] != '"'; i++ {
				if document[i] == '\\' {
					i++
				}
			}
		} else if document[i] == '-' || '0' <= document[i] && document[i] <= '9' {
			size := len(document[i:]) - len(strings.TrimLeft(document[i:], "+-.0123456789eE"))
			if !keepsNumber(document[i : i+size]) {
				return false
			}
			i += size - 1
		}
	}
	return true
}

// keepsNumber is true of an integer of 64 bits, and of a float that MySQL's parser reads exactly. That multiplies the
// digits by a power of ten, which gives the nearest float only if both are floats themselves.
func keepsNumber(number string) bool {
	const digitsOfAnyFloat, largestExactPower = 15, 22
	_, notSigned := strconv.ParseInt(number, 10, 64)
	_, notUnsigned := strconv.ParseUint(number, 10, 64)
	if notSigned == nil || notUnsigned == nil {
		return true
	}
	mantissa, exponent, hasExponent := strings.Cut(strings.ToLower(number), "e")
	power, err := strconv.Atoi(exponent)
	if hasExponent && err != nil {
		return false
	}
	whole, fraction, _ := strings.Cut(mantissa, ".")
	fraction = strings.TrimRight(fraction, "0")
	digits := strings.TrimLeft(whole+fraction, "-0")
	power -= len(fraction)
	return len(digits) <= digitsOfAnyFloat && -largestExactPower <= power && power <= largestExactPower
}
