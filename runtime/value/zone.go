package value

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

var (
	// areaZone matches no path that leaves the zone database, and none of the database's folders of variants.
	areaZone     = regexp.MustCompile(`^[A-Z][A-Za-z]{1,15}(/[A-Z][A-Za-z0-9_+-]{0,23}){1,2}$`)
	abbreviation = regexp.MustCompile(`^[A-Z]{2,5}$`)

	// arealessZones are the database's names that have no area and are not the abbreviation of a time.
	arealessZones = strings.Fields(`
		CST6CDT Cuba EST5EDT Egypt Eire GB GB-Eire GMT Greenwich Hongkong Iceland Iran Israel Jamaica Japan
		Kwajalein Libya MST7MDT NZ NZ-CHAT Navajo PRC PST8PDT Poland Portugal ROC ROK Singapore Turkey UCT UTC
		Universal W-SU Zulu`)

	errUnknownZone = errors.New("its time zone is not known; zones are named like Europe/Paris, or UTC")
)

// namedOffset reads the text after a time, if that text has a zone's name. The name may follow an offset, and may be in
// brackets. It returns the written offset, or without one, the zone's offset when its clocks show wall.
func namedOffset(s string, wall int64) (int, error) {
	before, name, isBracketed := cutZoneName(s)
	if name == "" {
		return 0, ErrNotISO
	}
	in := cursor{rest: before}
	offset, hasOffset := in.offset()
	switch {
	case in.failed || in.rest != "":
		return 0, ErrNotISO
	case hasOffset && (isBracketed || isTimeAbbreviation(name)):
		return offset, nil
	}
	zone, err := zones.load(name)
	if err != nil || hasOffset {
		return offset, err
	}
	return int(wall - instantOf(wall, zone)), nil
}

// cutZoneName cuts s before a name in brackets that ends it, or else before its last word.
func cutZoneName(s string) (before, name string, isBracketed bool) {
	if inside, isClosed := strings.CutSuffix(s, "]"); isClosed {
		before, name, _ = strings.Cut(inside, "[")
		return strings.TrimRight(before, " "), name, true
	}
	space := strings.LastIndexByte(s, ' ')
	if space < 0 {
		return s, "", false
	}
	return s[:space], s[space+1:], false
}

// isTimeAbbreviation is true of CET and AEST, but not of PM or BCE, which would change the meaning of what they follow.
func isTimeAbbreviation(name string) bool {
	return abbreviation.MatchString(name) && (strings.HasSuffix(name, "T") || name == "MSK")
}

// zoneCache keeps the zones that data has named, as loading one reads a file. It is safe for concurrent use.
type zoneCache struct {
	loaded sync.Map
	count  atomic.Int64
}

// mostZones is more than the database has. A file system that ignores case finds each under many names.
const mostZones = 1024

var zones zoneCache

func (c *zoneCache) load(name string) (*time.Location, error) {
	if zone, isLoaded := c.loaded.Load(name); isLoaded {
		return zone.(*time.Location), nil
	}
	if err := checkZoneName(name); err != nil {
		return nil, err
	}
	kept := strings.Clone(name) // name is a view of a buffer that is used again
	zone, err := time.LoadLocation(kept)
	if err != nil {
		return nil, errUnknownZone
	}
	if c.count.Add(1) <= mostZones {
		c.loaded.Store(kept, zone)
	}
	return zone, nil
}

// checkZoneName passes only the names that mean the same on every machine and to every writer.
func checkZoneName(name string) error {
	switch {
	case areaZone.MatchString(name), slices.Contains(arealessZones, name):
		return nil
	case abbreviation.MatchString(name) && !slices.Contains(dayHalves, name):
		return fmt.Errorf("%s is an abbreviation, and those are not read, as many stand for several time zones; "+
			"it needs an offset, or a name like Europe/Paris", name)
	case strings.Contains(name, "/"), name == "Local":
		return errUnknownZone
	}
	return ErrNotISO
}
