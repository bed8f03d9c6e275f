package param

import (
	"errors"
	"time"

	"github.com/lookupgen/lookupgen/runtime/value"
)

// Compiled has the job compile the parameter's text once, as it would a constant pattern. A text that does not compile
// is a wrong parameter.
func (p *Param) Compiled(compile func(text string) error) *Param {
	p.compilers = append(p.compilers, compile)
	return p
}

// ReadLayout compiles the pattern of strptime. The result's type is fixed without knowing the pattern, as a timestamp
// in microseconds.
func ReadLayout(pattern string) (*value.Layout, error) {
	layout, err := value.ParseLayout(pattern)
	switch {
	case err != nil:
		return nil, err
	case layout.Has(value.PrintOnlyVerbs):
		return nil, errors.New("%w, %u, %V and %G can be printed but not read")
	case layout.Has("zn"):
		return nil, errors.New("%z and %n change the type of strptime, so only a constant pattern may have them")
	}
	return layout, nil
}

// Zone finds a time zone by its name.
func Zone(name string) (*time.Location, error) {
	var e value.Eval
	zone := value.ZoneNamed(&e, name)
	return zone, e.Finish()
}
