package avro

import (
	"slices"
	"testing"
)

func TestDefaultsNeedNotFit(t *testing.T) {
	const kind = `{"type":"enum","name":"Kind","symbols":["A"],"default":"Z"}`
	const inner = `{"type":"record","name":"Inner","fields":[{"name":"n","type":["null","int"],"default":"null"}]}`
	root, err := parse(kind, `{"type":"record","name":"Row","fields":[
		{"name":"default","type":"string","default":null},{"name":"kind","type":"Kind","default":7},
		{"name":"items","type":{"type":"array","items":`+inner+`},"default":{}},
		{"name":"id","type":{"type":"fixed","name":"Id","size":16},"default":""}]}`)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(root.names, []string{"default", "kind", "items", "id"}) || root.parts[1].kind != enum ||
		root.parts[3].size != 16 {
		t.Errorf("the schema is read as %+v", root)
	}
	for _, bad := range []string{
		`{"type":"record","name":"Row","fields":[{"name":"a","type":"nothing","default":1}]}`, `"int" "int"`, `{`,
	} {
		if _, err := parse(bad); err == nil {
			t.Errorf("%s is accepted", bad)
		}
	}
}
