package setting

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

func anyText(text string) (string, error) { return text, nil }

func someText(text string) (string, error) {
	if text == "" {
		return "", errors.New("it is empty")
	}
	return text, nil
}

func oneOf(choices ...string) func(string) (string, error) {
	return func(text string) (string, error) {
		if !slices.Contains(choices, text) {
			return "", fmt.Errorf("%q is not one of: %s", text, strings.Join(choices, " "))
		}
		return text, nil
	}
}

func boolean(text string) (bool, error) {
	word, err := oneOf("true", "false")(strings.ToLower(text))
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

func rejectLimit(text string) (int64, error) {
	if text == "unlimited" {
		return math.MaxInt64, nil
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 0 {
		return 0, fmt.Errorf("%q is neither a count nor unlimited", text)
	}
	return n, nil
}
