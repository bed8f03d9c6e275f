package setting

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// AnyText accepts every value.
func AnyText(text string) (string, error) { return text, nil }

// SomeText accepts every value but the empty one.
func SomeText(text string) (string, error) {
	if text == "" {
		return "", errors.New("it is empty")
	}
	return text, nil
}

// OneOf returns a parser that accepts only these values.
func OneOf(choices ...string) func(string) (string, error) {
	return func(text string) (string, error) {
		if !slices.Contains(choices, text) {
			return "", fmt.Errorf("%q is not one of: %s", text, strings.Join(choices, " "))
		}
		return text, nil
	}
}

// Boolean reads true or false, in any case.
func Boolean(text string) (bool, error) {
	word, err := OneOf("true", "false")(strings.ToLower(text))
	return word == "true", err
}

// ParseCount reads a positive whole number.
func ParseCount(text string) (int, error) {
	n, err := strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, 32)
	if err != nil || n < 1 {
		return 0, fmt.Errorf("%q is not a count of 1 or more", text)
	}
	return int(n), nil
}

// ParseSize reads a positive number of bytes, like 64MiB.
func ParseSize(text string) (int, error) {
	n, err := humanize.ParseBytes(text)
	if err != nil || n < 1 || n > math.MaxInt {
		return 0, fmt.Errorf("%q is not a size, like 64MiB", text)
	}
	return int(n), nil
}

// clockDuration is how a parameter of the type duration is spelled.
var clockDuration = regexp.MustCompile(`^(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)$`)

// wholeDays is a number of days, for which Go's durations have no unit. Five digits cannot overflow one.
var wholeDays = regexp.MustCompile(`^(\d{1,5})(?:d| days?)$`)

// ParseDuration reads a duration that is not negative.
func ParseDuration(text string) (time.Duration, error) {
	if match := wholeDays.FindStringSubmatch(text); match != nil {
		days, _ := strconv.Atoi(match[1]) // It is only digits.
		return time.Duration(days) * 24 * time.Hour, nil
	}
	d, err := time.ParseDuration(clockDuration.ReplaceAllString(text, "${1}h${2}m${3}s"))
	if err != nil || d < 0 {
		return 0, fmt.Errorf("%q is not a duration, like 90s, 24h or 7d", text)
	}
	return d, nil
}

// ParsePeriod reads a positive duration.
func ParsePeriod(text string) (time.Duration, error) {
	d, err := ParseDuration(text)
	if err == nil && d == 0 {
		err = errors.New("it must be longer than 0s")
	}
	return d, err
}

// CheckLocalPath returns what is wrong with the path in a flag that is not a setting. The path may be empty.
func CheckLocalPath(text string) error {
	if text == "" {
		return nil
	}
	_, err := LocalPath(text)
	return err
}

// urlScheme matches file:/data and dbfs:/data too. One letter is a drive of Windows.
var urlScheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.:-]+:/`)

// LocalPath reads a path on this machine. It refuses URLs and ~, which would make a folder that nobody looks in.
// Its errors show no more of a URL than its scheme.
func LocalPath(text string) (string, error) {
	switch scheme, _, _ := strings.Cut(text, ":"); {
	case urlScheme.MatchString(text):
		return "", fmt.Errorf("it is a URL (%s:), and this takes a path on this machine", scheme)
	case strings.Contains(text, "://"):
		return "", errors.New("it is a URL, and this takes a path on this machine")
	case strings.HasPrefix(text, "~/"):
		return "", errors.New("only a shell knows ~; write ${HOME}")
	}
	return SomeText(text)
}
