// Package native moves rows between a job's vectors and the plain Go structs that a joiner or a custom store uses.
package native

import (
	"cmp"
	"fmt"

	"github.com/lookupgen/lookupgen/runtime/column"
)

// Codec converts between a value of type T and a row of a vector of type V.
type Codec[V, T any] struct {
	// put appends a row even if it fails.
	put func(*V, T) error
	// get returns a value that shares no memory with the vector.
	get func(*V, int) T
}

// Put appends a value to a vector, and returns what was wrong with the value.
func (c Codec[V, T]) Put(vector *V, value T) error { return c.put(vector, value) }

// Field is one field of the struct R, and its vector in the set S.
type Field[S, R any] struct {
	put func(*S, *R) error
	get func(*S, int, *R)
}

// Fields is the fields of a struct.
type Fields[S, R any] []Field[S, R]

// Column returns the field that at finds, with its vector.
func Column[S, R, V, T any](name string, codec Codec[V, T], at func(*S, *R) (*V, *T)) Field[S, R] {
	return Field[S, R]{
		put: func(set *S, row *R) error {
			vector, value := at(set, row)
			if err := codec.put(vector, *value); err != nil {
				return fmt.Errorf("column %s: %w", name, err)
			}
			return nil
		},
		get: func(set *S, n int, row *R) {
			vector, value := at(set, row)
			*value = codec.get(vector, n)
		},
	}
}

// Absence returns the field that makes a column's default apply wherever the column is nil. It must follow the column's
// own field.
func Absence[S, R any](at func(*S, *R) (absence *column.Fixed[bool], of column.Vector)) Field[S, R] {
	return Field[S, R]{get: func(*S, int, *R) {}, put: func(set *S, row *R) error {
		absence, of := at(set, row)
		absence.Append(of.IsNull(absence.Len()))
		return nil
	}}
}

// Append adds a row to every vector, and returns the first thing that was wrong with it.
func (f Fields[S, R]) Append(set *S, row *R) (fault error) {
	for _, field := range f {
		fault = cmp.Or(fault, field.put(set, row))
	}
	return fault
}

// Read sets row to the nth of a set.
func (f Fields[S, R]) Read(set *S, n int, row *R) {
	for _, field := range f {
		field.get(set, n, row)
	}
}

// Pointer returns the codec in which a nil pointer is NULL.
func Pointer[V, T any](of Codec[V, T]) Codec[V, *T] {
	return Codec[V, *T]{
		put: func(v *V, value *T) error {
			if value != nil {
				return of.put(v, *value)
			}
			any(v).(column.Vector).AppendNull()
			return nil
		},
		get: func(v *V, row int) *T {
			if any(v).(column.Vector).IsNull(row) {
				return nil
			}
			return new(of.get(v, row))
		},
	}
}

// OrNil returns the codec in which a nil slice is NULL.
func OrNil[V any, T ~[]E, E any](of Codec[V, T]) Codec[V, T] {
	return Codec[V, T]{
		put: func(v *V, value T) error {
			if value != nil {
				return of.put(v, value)
			}
			any(v).(column.Vector).AppendNull()
			return nil
		},
		get: func(v *V, row int) T {
			if any(v).(column.Vector).IsNull(row) {
				return nil
			}
			return of.get(v, row)
		},
	}
}

// List returns the codec of lists of an element.
func List[V, T any](element Codec[V, T]) Codec[column.List[V], []T] {
	return Codec[column.List[V], []T]{
		put: func(v *column.List[V], values []T) (fault error) {
			for _, value := range values {
				fault = cmp.Or(fault, element.put(&v.Elems, value))
			}
			v.EndAt(v.Child().Len(), true)
			return fault
		},
		get: func(v *column.List[V], row int) []T {
			from, to := v.Span(row)
			values := make([]T, to-from)
			for i := range values {
				values[i] = element.get(&v.Elems, from+i)
			}
			return values
		},
	}
}

// Struct returns the codec of a struct.
func Struct[S, R any](fields Fields[S, R]) Codec[column.Struct[S], R] {
	return Codec[column.Struct[S], R]{
		put: func(v *column.Struct[S], value R) error {
			v.Extend(1)
			return fields.Append(&v.Fields, &value)
		},
		get: func(v *column.Struct[S], row int) (value R) {
			fields.Read(&v.Fields, row, &value)
			return value
		},
	}
}

// Entry is an entry of a map. A map is a slice of entries, so that it keeps their order.
type Entry[K, T any] struct {
	Key   K `json:"key"`
	Value T `json:"value"`
}

// Map returns the codec of maps.
func Map[KV, K, V, T any](
	key Codec[KV, K], value Codec[V, T],
) Codec[column.List[column.Struct[column.Entry[KV, V]]], []Entry[K, T]] {
	type vectors = column.Entry[KV, V]
	return List(Struct(Fields[vectors, Entry[K, T]]{
		Column("key", key, func(c *vectors, e *Entry[K, T]) (*KV, *K) { return &c.Key, &e.Key }),
		Column("value", value, func(c *vectors, e *Entry[K, T]) (*V, *T) { return &c.Value, &e.Value }),
	}))
}
