package infer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	vector "github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/format/avro"
	"github.com/lookupgen/lookupgen/runtime/format/csv"
	"github.com/lookupgen/lookupgen/runtime/format/ipc"
	"github.com/lookupgen/lookupgen/runtime/format/json"
	"github.com/lookupgen/lookupgen/runtime/format/parquet"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/file"
	"github.com/lookupgen/lookupgen/runtime/store/mysql"
	"github.com/lookupgen/lookupgen/runtime/store/postgres"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// mostValues is roughly how many values of a table are sampled.
const mostValues = 20_000_000

// vectors is a column.Set for a table whose types are known only at run time.
type vectors struct{ all []vector.Vector }

func (v *vectors) Vectors() []vector.Vector { return v.all }

// decode takes the place of a generated decoder.
func decode[R interface {
	Next() bool
	Cell() *text.Cell
}](into *vectors, reader R) {
	for reader.Next() {
		for _, v := range into.all {
			reader.Cell().AppendTo(v)
		}
	}
}

// peeking is a format that only looks at a file.
type peeking func(format.Object) error

func (peeking) Format() *connector.Format { return new(connector.Format) }

func (peeking) Caps() format.InputCaps { return format.InputCaps{} }

func (look peeking) Open(object format.Object, _ *schema.Table) (func() (format.Split, error), error) {
	return func() (format.Split, error) { return nil, io.EOF }, look(object)
}

func (t *table) readFile(ctx context.Context, path string) error {
	if err := connector.Path.Check(path); err != nil {
		return err
	} else if info, err := os.Stat(path); path == "-" || err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		return errors.New("a sample is read twice, so it cannot be a pipe")
	} else if err == nil && info.IsDir() && !connector.IsDataset(path) {
		path += "/"
	}
	t.store, t.settings = "file", []string{"path", scalar(strings.ReplaceAll(filepath.ToSlash(path), "$", "$$"))}
	read := &schema.Table{Name: t.name, Settings: setting.Values{connector.Path.Name: {path}}}
	var input format.Input
	var partition []string
	err := eachSplit(ctx, file.Source(read, peeking(func(first format.Object) (err error) {
		input, err = t.describe(first, read.Settings)
		partition = slices.Sorted(maps.Keys(first.Partition()))
		return err
	})), func(flow.Split) (bool, error) { return false, nil })
	if err == nil && input.Caps().Survey != nil {
		t.stored, err = surveyed(ctx, read, input, t.stored)
	}
	if err != nil {
		return err
	}
	t.addFields(t.stored)
	for _, name := range partition {
		if !slices.ContainsFunc(t.columns, func(c *column) bool { return strings.EqualFold(c.name, name) }) {
			t.add(textColumn(name))
		}
	}
	return t.sample(ctx, read, file.Source(read, input))
}

// describe finds the format and the columns of a file, and adds to settings what it takes to read it.
func (t *table) describe(object format.Object, settings setting.Values) (input format.Input, err error) {
	name, _ := connector.Extensions(object.Name())
	if start, _ := object.Peek(6); name == "" {
		name = "csv"
		for magic, format := range map[string]string{
			"PAR1": "parquet", "ARROW1": "arrow", "Obj\x01": "avro", "{": "json", "[": "json",
		} {
			if strings.HasPrefix(strings.TrimLeft(string(start), "\ufeff \t\r\n"), magic) {
				name = format
			}
		}
	}
	if implied, _ := connector.Extensions(settings[connector.Path.Name][0]); implied != name {
		t.settings = append(t.settings, "format", name)
	}
	switch name {
	case "json":
		return json.Input(decode[*json.Reader]), t.describeJSON(object)
	case "parquet":
		input = parquet.Input(ipc.Schemas{})
	case "arrow":
		input = ipc.Input()
	case "avro":
		input = avro.Input(decode[*avro.Reader])
	default:
		return csv.Input(',', decode[*csv.Reader]), t.describeCSV(object, name, settings)
	}
	t.stored, err = input.Caps().Describe(object)
	return input, err
}

func (t *table) addFields(fields []schema.Field) {
	for _, field := range fields {
		t.add(&column{name: field.Name, typ: field.Type})
	}
}

func (t *table) readServer(ctx context.Context, sample string) error {
	address, name, _ := strings.Cut(sample, "#")
	source, describe, known := postgres.Source, postgres.Describe, connector.PostgresURL
	t.store = "postgres"
	if strings.HasPrefix(address, "m") {
		t.store = "mysql"
		source, describe, known = mysql.Source, mysql.Describe, connector.MySQLURL
	}
	if err := known.Check(address); err != nil {
		return fmt.Errorf("a sample is a path, or the URL of PostgreSQL or MySQL: %w", err)
	}
	read := &schema.Table{Name: t.name, Settings: setting.Values{"url": {address}}}
	shown := strings.ReplaceAll(address, "$", "$$")
	parsed, _ := url.Parse(address) // it has been checked
	if _, hasPassword := parsed.User.Password(); hasPassword || connectionString.MatchString(parsed.Query().Encode()) {
		variable := strings.ToUpper(strings.Trim(regexp.MustCompile(`\W+`).ReplaceAllString(t.name+"_url", "_"), "_"))
		shown = "${" + variable + "}"
		t.notes = append(t.notes, "Its URL has a password, so set "+variable+" in the environment.")
	}
	t.settings = []string{"url", scalar(shown)}
	if in, rest, hasSchema := strings.Cut(name, "."); hasSchema {
		name, read.Settings["schema"], t.settings = rest, []string{in}, append(t.settings, "schema", scalar(in))
	}
	name = cmp.Or(name, t.name)
	read.Settings["table"], t.settings = []string{name}, append(t.settings, "table", scalar(name))
	timed, cancel := context.WithTimeout(ctx, setting.Timeout.In(nil))
	defer cancel()
	fields, err := describe(timed, read)
	t.addFields(fields)
	if err != nil {
		return err
	}
	return t.sample(ctx, read, source(read))
}

// eachSplit calls take for each split of a source, until take returns false.
func eachSplit(ctx context.Context, source flow.Source, take func(flow.Split) (more bool, err error)) error {
	reading, err := source.Open(ctx, flow.Options{Warn: func(string, ...any) {}})
	if err != nil {
		return err
	}
	for more := true; more && err == nil; {
		var split flow.Split
		if split, err = reading.Next(ctx); err == nil {
			more, err = take(split)
			split.Release()
		}
	}
	_ = reading.Close()
	if err == io.EOF { // The source was only read, so the error of closing it does not matter.
		return nil
	}
	return err
}

// sample reads the scalar columns with the reader that the job will have, and settles the types that are guessed.
func (t *table) sample(ctx context.Context, read *schema.Table, source flow.Source) error {
	set := new(vectors)
	sampled := slices.DeleteFunc(slices.Clone(t.columns), func(c *column) bool {
		return c.typ.IsNested() || c.typ.Kind == schema.JSON
	})
	for _, c := range sampled {
		read.Columns, set.all = append(read.Columns, schema.Column{
			Name: c.name, Type: c.typ, Format: c.format, Nulls: c.nulls,
		}), append(set.all, vector.Of(c.typ))
	}
	b := &flow.Batch{MaxRows: 4096, Columns: set.all}
	var speller text.Writer
	err := eachSplit(ctx, source, func(split flow.Split) (bool, error) {
		err := split.Read(b, set, math.MaxInt64, func() error {
			b.Sweep()
			t.rows, t.malformed = t.rows+b.Len, t.malformed+len(b.Tally.Take().Rejects)
			for i, c := range sampled {
				for row := range b.Len {
					if set.all[i].IsNull(row) {
						c.hashes = append(c.hashes, 0)
						continue
					}
					spelled := speller.Spell(set.all[i], row, c.typ)
					c.hashes = append(c.hashes, hashOf(spelled))
					if c.guess != nil {
						c.guess.see(spelled)
					}
				}
			}
			return ctx.Err()
		})
		t.isWhole = t.rows*(len(sampled)+1) < mostValues
		return t.isWhole, err
	})
	t.settleText()
	return err
}

func hashOf(text string) uint64 { return xxh3.HashString(text) | 1 }
