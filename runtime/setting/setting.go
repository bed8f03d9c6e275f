// Package setting is how generated code spells the settings of a table.
package setting

import "github.com/lookupgen/lookupgen/internal/setting"

// Values holds a table's settings by name. A list has several values.
type Values = setting.Values
