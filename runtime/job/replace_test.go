package job

import (
	"reflect"
	"testing"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/native"
)

func TestAJoinerRejectsARowOutsideReplaceWhere(t *testing.T) {
	type item struct {
		ID   int32
		Kind string
	}
	fields := native.Fields[items, item]{
		native.Column("id", native.Fixed(native.Plain[int32]()),
			func(c *items, r *item) (*column.Fixed[int32], *int32) { return &c.ID, &r.ID }),
		native.Column("kind", native.Text(native.String()),
			func(c *items, r *item) (*column.Bytes, *string) { return &c.Kind, &r.Kind }),
	}
	joiner, err := NewJoiner(t.Context(), replacing(), nil, fields, fields)
	if err != nil {
		t.Fatal(err)
	}
	joined, rejects, err := joiner.Join(t.Context(), []item{{1, "b"}, {2, "a"}, {3, "c"}})
	must(t, err)
	must(t, joiner.Close())
	if !reflect.DeepEqual(joined, []item{{1, "b"}, {3, "c"}}) || len(rejects) != 1 || rejects[0].Index != 1 {
		t.Errorf("it gives %v, and rejects %v", joined, rejects)
	}
}
