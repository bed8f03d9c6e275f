package infer

import (
	"context"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/file"
)

// surveyed returns the fields of a table's first file, each with the type that it has where it first has values, and
// with every field that its structs gain.
func surveyed(
	ctx context.Context, read *schema.Table, surveyor format.Surveyor, first []schema.Field,
) ([]schema.Field, error) {
	const mostFiles = 200
	var seen schema.Type
	files := 0
	err := eachSplit(ctx, file.Source(read, peeking(func(object format.Object) error {
		fields, err := surveyor.Survey(object)
		seen = united(seen, schema.StructOf(fields...))
		files++
		return err
	})), func(flow.Split) (bool, error) { return files < mostFiles, nil })
	if err != nil {
		return nil, err
	}
	return united(seen, schema.StructOf(first...)).Fields[:len(first)], nil
}

// united returns a type with what another knows of its parts of kind Null, and with the fields that the other's structs
// add.
func united(t, other schema.Type) schema.Type {
	if t.Kind == schema.Null {
		return other
	}
	if t.Kind != other.Kind {
		return t
	}
	t.Fields = slices.Clone(t.Fields)
	for _, part := range other.Fields {
		at := slices.IndexFunc(t.Fields, func(f schema.Field) bool {
			return schema.Fold(f.Name) == schema.Fold(part.Name)
		})
		if exact := slices.IndexFunc(t.Fields, func(f schema.Field) bool { return f.Name == part.Name }); exact >= 0 {
			at = exact
		}
		if at < 0 {
			t.Fields = append(t.Fields, part)
		} else {
			t.Fields[at].Type = united(t.Fields[at].Type, part.Type)
		}
	}
	return t
}
