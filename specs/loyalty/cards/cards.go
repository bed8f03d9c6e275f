// Package cards has a function that loyalty.yaml calls. It cannot be in the package that imports the generated one.
package cards

import (
	"errors"
	"strings"
)

// Mask hides all but the last four digits. Its error rejects the row.
func Mask(card string) (string, error) {
	const shown = 4
	if len(card) <= shown {
		return "", errors.New("the card's number is too short to mask")
	}
	return strings.Repeat("*", len(card)-shown) + card[len(card)-shown:], nil
}
