package e2e

import "testing"

func init() {
	for _, format := range columnarFormats {
		for name, value := range map[string]string{"part": "t.s.b", "path": "t.b"} {
			addSpec("misspelt/"+name+"-"+format, `{version: 1, name: change, from: t, tables: {
  t: {file: {path: t/, format: `+format+
				`}, columns: {id: int64, s: "struct<a int64, b string>", b: {type: string, field: [s, b]}}},
  people: {file: {path: people.csv}, columns: {id: int64, phone: string}}},
  update: {table: people, on: people.id = t.id, set: {phone: `+value+`}}}`)
		}
		addSpec("misspelt/whole-"+format, `{version: 1, name: change, from: t, tables: {
  t: {file: {path: t/, format: `+format+`}, columns: {id: int64, s: "list<struct<a int64, b string>>"}},
  people: {file: {path: people.json}, columns: {id: int64, s: "list<struct<a int64, b string>>"}}},
  update: {table: people, on: people.id = t.id, set: {s: t.s}}}`)
	}
}

func TestAFieldOfAStructThatNoFileHasReplacesNoStoredValue(t *testing.T) {
	t.Parallel()
	for _, format := range columnarFormats {
		for _, name := range []string{"part", "path"} {
			dir, job := t.TempDir(), "misspelt/"+name+"-"+format
			writeFile(t, dir, "people.csv", "id,phone\n1,555\n2,556\n")
			pyarrow(t, dir, format, `write("a", id=[1], s=[{"a": 1}])`)
			expectExit(t, 1, "which is a key or is assigned to stored rows", dir, job)
			pyarrow(t, dir, format, `write("b", id=[2], s=[{"a": 1, "b": "x"}])`)
			runJob(t, dir, job)
			if got := readFile(t, dir, "people.csv"); got != "id,phone\n1,\n2,x\n" {
				t.Errorf("%s leaves %q", job, got)
			}
		}
	}
}

func TestAWholeValueWithAFieldThatNoFileHasReplacesNoStoredOne(t *testing.T) {
	t.Parallel()
	for _, format := range columnarFormats {
		dir := t.TempDir()
		writeFile(t, dir, "people.json", `{"id":1,"s":[{"a":0,"b":"555"}]}`)
		pyarrow(t, dir, format, `write("a", id=[1], s=[[{"a": 1, "bee": "x"}]])`)
		expectExit(t, 1, "column s.element.b, which is a key or is assigned", dir, "misspelt/whole-"+format)
	}
}
