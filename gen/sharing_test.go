package gen

import (
	"bytes"
	"fmt"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const (
	sharedOrders = "tables:\n  s:\n    file: {path: s.csv}\n    columns:\n      a: int32\n"
	jobOfShared  = "version: 1\nname: plain\ntables: {out: {file: {path: out.csv}}}\nfrom: s\ninto: out\n"
)

// inFolder makes a new folder the working one, and writes files there. It takes a name and a content for each.
func inFolder(t *testing.T, pairs ...string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for pair := range slices.Chunk(pairs, 2) {
		put(t, pair[0], pair[1])
	}
}

func put(t *testing.T, name, content string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(name), 0o777))
	check(t, os.WriteFile(name, []byte(content), 0o666))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// generated returns the code of a spec that must have no warning.
func generated(t *testing.T, path, profile string) Files {
	t.Helper()
	job, err := LoadProfile(path, profile)
	check(t, err)
	if job.Warnings() != nil {
		t.Errorf("it warns: %s", job.Warnings())
	}
	files, err := job.Generate("job")
	check(t, err)
	return files
}

func expectMistakes(t *testing.T, path string, wanted ...string) {
	t.Helper()
	_, err := Check(path)
	for _, text := range wanted {
		if !strings.Contains(fmt.Sprint(err), text) {
			t.Errorf("the mistakes lack %q:\n%.2000v", text, err)
		}
	}
}

func TestAFileThatIsReachedInManyWaysCountsOnce(t *testing.T) {
	inFolder(t,
		"shared/deep/orders.yaml", sharedOrders,
		"shared/all.yaml", "include: deep/orders.yaml\nx-unused: &unused 1\n",
		"jobs/spec.yaml", jobOfShared+"include: [../shared/all.yaml, linked.yaml, hard.yaml, deep/../all.yaml, "+
			"./../shared//deep/orders.yaml]\n")
	check(t, os.Symlink("../shared/all.yaml", "jobs/linked.yaml"))
	check(t, os.Symlink("../shared/deep", "jobs/deep"))
	check(t, os.Link("shared/deep/orders.yaml", "jobs/hard.yaml"))
	if !reflect.DeepEqual(generated(t, "jobs/spec.yaml", ""), generate(t, plainSpec)) {
		t.Error("the code differs from that of a spec which has the table itself")
	}
	// What a file includes is found from where it really is.
	put(t, "jobs/spec.yaml", jobOfShared+"include: linked.yaml\n")
	generated(t, "jobs/spec.yaml", "")
}

func TestWhatASpecDoesNotUseCostsNothing(t *testing.T) {
	inFolder(t, "spec.yaml", jobOfShared+"include: shared.yaml\n", "shared.yaml", sharedOrders+`
  crews: {postgres: {url: "${NOT_SET}", table: "t${edition}"}, columns: {id: string}, where: slug(id) = $name}
params: {name: string, edition: int32}
functions: {slug: example.com/nowhere.Slug}
`)
	t.Setenv("PATH", "") // so that there is no go command
	if !reflect.DeepEqual(generated(t, "spec.yaml", ""), generate(t, plainSpec)) {
		t.Error("the code differs from that of a spec which has only what it uses")
	}
}

func TestOneSpecWritesTheTableThatAnotherReads(t *testing.T) {
	inFolder(t, "shared.yaml", sharedOrders+`
  days:
    file: {path: days/, format: parquet, write: overwrite}
    columns: {a: int32, day: date}
    layout: {partition_by: [day], compression: zstd}
    replace_where: day = $day
    where: a > 0
    refresh: 1h
params: {day: date}
`,
		"writer.yaml", "{version: 1, name: w, include: shared.yaml, from: s, select: [a, $day as day], into: days}",
		"reader.yaml", "{version: 1, name: r, include: writer.yaml, from: days, into: o, "+
			"tables: {o: {file: {path: o.csv}}}}")
	if generated(t, "writer.yaml", "")["replace.gen.go"] == nil {
		t.Error("the writer has no replace_where")
	}
	if reader := generated(t, "reader.yaml", ""); reader["replace.gen.go"] != nil || reader["params.gen.go"] != nil {
		t.Error("the reader has what is for the writer")
	}
}

func TestAMistakeNamesItsFile(t *testing.T) {
	inFolder(t, "jobs/spec.yaml", jobOfShared+"include: [../first.yaml, ../shared.yaml]\n", "first.yaml", "x-a: 1\n")
	for shared, wanted := range map[string][]string{
		sharedOrders + "    where: >\n      a > 1\n      and b": {"shared.yaml:8:11: unknown column \"b\"", "and b\n"},
		sharedOrders + "      a: bool": {
			"shared.yaml:6:7: \"a\" is given twice, first on line 5",
		},
		sharedOrders + "  out: {file: {path: a.csv}}": {
			`jobs/spec.yaml:3:10: table "out" is defined twice: here, and at shared.yaml:6:3`,
			`shared.yaml:6:3: table "out" is defined twice: at jobs/spec.yaml:3:10, and here`,
		},
		"\ninclude: jobs/spec.yaml": {
			"jobs/spec.yaml:6:26: this include is part of a cycle: jobs/spec.yaml -> shared.yaml -> jobs/spec.yaml",
			"shared.yaml:2:10: this include is part of a cycle",
		},
		"include: shared.yaml":   {"shared.yaml:1:10: this include is part of a cycle"},
		"\ninclude: nowhere.yml": {`shared.yaml:2:10: cannot include "nowhere.yml": there is no file nowhere.yml`},
		"include: jobs":          {"not a plain file"},
		"tables:\n\ta: b":        {"shared.yaml:2:1: YAML is indented with spaces"},
		"tables:\n  a: b\n c: d": {"shared.yaml:3:2: this is not YAML"},
		"tabels: {}":             {"shared.yaml:1:1: an included file has no key \"tabels\"; did you mean tables?"},
		"version: 2":             {"shared.yaml:1:10: this lookupgen reads version 1"},
		"":                       {"shared.yaml:1:1: the included file is empty"},
	} {
		put(t, "shared.yaml", shared)
		expectMistakes(t, "jobs/spec.yaml", wanted...)
	}
}

func TestIncludesAreRefusedOnlyPastTheirLimits(t *testing.T) {
	// chain makes files that each include the next twice, and whose last has the table.
	chain := func(length int, padding string) {
		inFolder(t, "spec.yaml", jobOfShared+"include: 1.yaml\n", fmt.Sprint(length, ".yaml"), sharedOrders+padding)
		for i := 1; i < length; i++ {
			put(t, fmt.Sprint(i, ".yaml"), fmt.Sprintf("include: [%d.yaml, ./%[1]d.yaml]\n", i+1)+padding)
		}
	}
	chain(32, "")
	generated(t, "spec.yaml", "")
	chain(33, "")
	expectMistakes(t, "spec.yaml", "32.yaml:1:11: includes nest more deeply here than the limit of 32")

	comment := "#" + strings.Repeat(" ", 4<<20-1000)
	chain(4, comment)
	generated(t, "spec.yaml", "")
	chain(5, comment)
	expectMistakes(t, "spec.yaml", "larger than the limit of 16 MiB")

	names := []string{"shared.yaml"}
	inFolder(t, "shared.yaml", sharedOrders)
	for i := range 1000 {
		names = append(names, fmt.Sprint(i, ".yaml"))
		put(t, names[i+1], "version: 1")
	}
	put(t, "spec.yaml", jobOfShared+"include: ["+strings.Join(names[:1000], ",")+"]")
	generated(t, "spec.yaml", "")
	put(t, "spec.yaml", jobOfShared+"include: ["+strings.Join(names, ",")+"]")
	expectMistakes(t, "spec.yaml", "more files than the limit of 1000")
}

func TestAProfileReplacesKeysWholeAndRemovesThem(t *testing.T) {
	inFolder(t, "spec.yaml", jobOfShared+`include: shared.yaml
profiles:
  files: {tables: {s: {file: {path: s.csv}, where: null, columns: {a: int32}}}}
`, "shared.yaml", `x-live: &live {kafka: {brokers: b, topic: t, format: json}}
tables: {s: {<<: *live, where: b > 1, columns: {a: int32, b: int32}}}`)
	got, wanted := generated(t, "spec.yaml", "files"), generate(t, plainSpec)
	got["job.gen.go"] = regexp.MustCompile(`.*Profile: files.*\n`).ReplaceAll(got["job.gen.go"], nil)
	for name := range wanted {
		if !slices.EqualFunc(bytes.Fields(got[name]), bytes.Fields(wanted[name]), bytes.Equal) {
			t.Errorf("%s differs from that of a spec which was written that way:\n%s", name, got[name])
		}
	}
	if _, err := LoadProfile("spec.yaml", "file"); !strings.Contains(fmt.Sprint(err), "did you mean files?") {
		t.Errorf("an unknown profile gives %v", err)
	}
}

func TestCheckReportsTheMistakesOfEveryProfileOnce(t *testing.T) {
	inFolder(t, "spec.yaml", plainSpec+`where: missing
profiles:
  one: {tables: {s: {where: wings > 2}}}
  two: {tables: {s: {columns: {missing: bool}}, out: {wher: null}}}
  three: {tables: {t: {where: null}}}
`)
	_, err := Check("spec.yaml")
	headings := regexp.MustCompile(`(?m)^spec.*`).FindAllString(fmt.Sprint(err), -1)
	for i, pattern := range []string{
		`:12:8: unknown column "missing"[^(]*$`,
		`:14:29: unknown column "wings".* \(with the profile "one"\)$`,
		`:15:55: table "out" has no key "wher" for null to remove.* \(with the profile "two"\)$`,
		`:16:20: profile "three" names the unknown table "t"[^(]*$`,
	} {
		if len(headings) != 4 || !regexp.MustCompile(pattern).MatchString(headings[i]) {
			t.Fatalf("mistake %d is not like %s:\n%v", i, pattern, err)
		}
	}
}

func TestADescriptionStaysText(t *testing.T) {
	const awkward = `"*/ }\n+build ignore\n\ngo:embed x\r//go:build ignore\n//line a.go:1\n\x1b[2J\ufeff\0 100% ` +
		"` " + `${HOME} end"`
	inFolder(t, "spec.yaml", `version: 1
name: plain
description: &text `+awkward+`
tables:
  s: {description: *text, file: {path: s.csv}, columns: {a: {type: int32, description: *text}, b: int32}}
update: {table: s, set: {b: 1}}
`)
	for name, source := range generated(t, "spec.yaml", "") {
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ParseComments)
		check(t, err)
		for _, group := range file.Comments {
			for _, comment := range group.List {
				if regexp.MustCompile(`^//(go:|line |\s*\+build)`).MatchString(comment.Text) &&
					comment.Text != "//go:embed *.gen.go" {
					t.Errorf("%s has the directive %s", name, comment.Text)
				}
			}
		}
		isDescribed := bytes.Contains(source, []byte("[2J 100% ` ${HOME} end"))
		if slices.Contains([]string{"api.gen.go", "job.gen.go", "tables.gen.go"}, name) && !isDescribed {
			t.Errorf("%s lacks the description", name)
		}
	}
}
