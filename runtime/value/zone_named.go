package value

import (
	"strings"
	"time"
	"unicode"
)

// ZoneNamed returns the zone that a row names, or fails. The name may be in another letter case.
func ZoneNamed(e *Eval, name string) *time.Location {
	zone, isKnown := e.zones[name]
	if !isKnown {
		kept := strings.Clone(name) // name is a view of a buffer that is used again
		zone = findZone(kept)
		if e.zones == nil || len(e.zones) > mostZones {
			e.zones = map[string]*time.Location{}
		}
		if len(kept) <= longestZoneName {
			e.zones[kept] = zone
		}
	}
	if zone == nil {
		e.Failf("unknown time zone %s; zones are named like Europe/Paris, or UTC", Excerpt(name))
		return time.UTC
	}
	return zone
}

const longestZoneName = 64

// findZone returns nil unless the name means the same zone on every machine.
func findZone(name string) *time.Location {
	if len(name) > longestZoneName {
		return nil
	}
	area, place, _ := strings.Cut(name, "/")
	for _, spelling := range []string{
		name, strings.ToUpper(name), capitalized(name), strings.ToUpper(area) + "/" + capitalized(place),
		capitalized(area) + "/" + strings.ToUpper(place),
	} {
		if checkZoneName(spelling) != nil && !abbreviation.MatchString(spelling) {
			continue
		}
		if zone, err := time.LoadLocation(spelling); err == nil {
			return zone
		}
	}
	return nil
}

// capitalized returns name with the first letter of each word in upper case, and the others in lower case.
func capitalized(name string) string {
	startsWord := true
	return strings.Map(func(r rune) rune {
		isFirst := startsWord
		startsWord = !unicode.IsLetter(r)
		if isFirst {
			return unicode.ToUpper(r)
		}
		return unicode.ToLower(r)
	}, name)
}
