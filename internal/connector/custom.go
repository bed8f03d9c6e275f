package connector

import (
	"github.com/lookupgen/lookupgen/internal/setting"
)

// Custom is the store that is a pipeline's own Go code.
var Custom = &Store{
	Name:   "custom",
	Common: settings{setting.Timeout.Setting},
	Roles:  Roles{Lookup: serverLookup},
}
