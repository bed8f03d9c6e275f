package parquet

import (
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/lookupgen/lookupgen/runtime/format/internal/hybrid"
)

// calendars are the calendars in which Spark wrote a file.
type calendars hybrid.Calendars

func calendarsOf(f *opened) calendars {
	metadata := map[string]string{}
	for _, pair := range f.footer.KeyValueMetadata {
		if hybrid.IsKey(pair.Key) {
			metadata[pair.Key] = pair.Value
		}
	}
	return calendars(hybrid.CalendarsOf(metadata))
}

// calendarOf returns nil for a leaf that Spark does not rebase, such as a timestamp without a zone.
func (c calendars) calendarOf(n *node) *hybrid.Calendar {
	if n.Type.V == meta.Int96 {
		return c.Int96
	}
	switch logical := n.logical().(type) {
	case *meta.DateType:
		return c.DateTime
	case *meta.TimestampType:
		if logical.IsAdjustedToUTC && digitsOf(logical.Unit) < 9 {
			return c.DateTime
		}
	}
	return nil
}
