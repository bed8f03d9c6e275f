// Package spelling finds the word that a misspelt one was meant to be.
package spelling

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Closest returns the choice that word is a likely slip for, or nothing.
func Closest(word string, choices []string) (closest string) {
	const longest = 200
	word = strings.ToLower(word)
	least := max(len(word)/3, 1) + 1
	for _, choice := range choices {
		if len(word) > longest || len(choice) > longest {
			continue
		}
		lower := strings.ToLower(choice)
		distance := levenshtein.ComputeDistance(word, lower)
		if distance == 2 && slices.Equal(sorted(word), sorted(lower)) { // two letters changed places
			distance = 1
		}
		if distance < least && distance < len(word) {
			closest, least = choice, distance
		}
	}
	return closest
}

func sorted(word string) []byte { return slices.Sorted(slices.Values([]byte(word))) }
