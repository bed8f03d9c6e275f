package infer

import (
	"context"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/file"
)

// surveyed returns the fields of a table's first file. Each field gets its type from the first file in which it has
// values, and each struct gets the fields that later files add.
func surveyed(
	ctx context.Context, read *schema.Table, input format.Input, first []schema.Field,
) ([]schema.Field, error) {
	const mostFiles = 200
	var seen schema.Type
	files := 0
	err := eachSplit(ctx, file.Source(read, peeking(func(object format.Object) error {
		fields, err := input.Caps().Survey(object)
		seen = united(seen, schema.StructOf(fields...))
		files++
		return err
	})), func(flow.Split) (bool, error) { return files < mostFiles, nil })
	if err != nil {
		return nil, err
	}
	return united(seen, schema.StructOf(first...)).Fields[:len(first)], nil
}

// united completes a type from another: it fills in parts of kind Null, and adds the struct fields that only the other
// type has.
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
