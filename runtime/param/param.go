// Package param gives a job the values of its spec's params, from the command line or from the job's caller.
//
// Generated code keeps each value in a vector of one row. The vectors belong to one job, are filled before it opens
// anything, and never change afterwards.
package param

import (
	"cmp"
	"fmt"
	"reflect"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/native"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Definition is what a spec says of a parameter.
type Definition struct {
	Name string
	Type schema.Type
	// Default is nil if every run must give a value.
	Default     *string
	Description string
	// IsUnused is set if the job makes no use of it, as when only another profile does. It may then have no value.
	IsUnused bool
	// StoredIn names a table whose versions depend on it, if a checkpoint would hold those.
	StoredIn string
}

// Param is a parameter of one job.
type Param struct {
	Definition
	vector column.Vector
	// putField appends the field of the caller's Params. isZero is set if that field has Go's zero value.
	putField  func() error
	isZero    bool
	compilers []func(text string) error
	// flag is nil unless --param gives it a value.
	flag *string
	// text is the value in its one usual spelling, once it is resolved.
	text string
}

// Of returns the parameter whose value goes into a vector. field is its field of the caller's Params.
func Of[V, T any](definition Definition, vector *V, codec native.Codec[V, T], field T) *Param {
	return &Param{
		Definition: definition,
		vector:     any(vector).(column.Vector),
		putField:   func() error { return codec.Put(vector, field) },
		isZero:     reflect.ValueOf(&field).Elem().IsZero(),
	}
}

// resolve fills the vector from the flag, the caller's field or the default, in that order. takesZero is set if a zero
// in the caller's field is meant as a value.
func (p *Param) resolve(takesZero bool) (err error) {
	switch {
	case p.flag != nil:
		err = read(p.Type, *p.flag, p.vector)
	case !p.isZero:
		err = p.putField()
	case p.Default != nil:
		err = read(p.Type, *p.Default, p.vector)
	case p.IsUnused:
		return nil
	case takesZero && hasZero(p.Type):
		err = p.putField()
	default:
		return fmt.Errorf("parameter %q is missing; pass --param %s=VALUE, where the value is %s", p.Name,
			p.Name, p.Type)
	}
	if err == nil {
		p.text = spell(p.Type, p.vector)
		for _, compile := range p.compilers {
			err = cmp.Or(err, compile(p.text))
		}
	}
	if err != nil {
		return fmt.Errorf("parameter %q: %w", p.Name, err)
	}
	return nil
}

// hasZero reports whether Go's zero is a value that someone may mean, unlike the year 1 or an empty string.
func hasZero(t schema.Type) bool {
	return t.IsInteger() || t.IsFloat() || t.Kind == schema.Bool || t.Kind == schema.Duration || t.Kind == schema.Time
}
