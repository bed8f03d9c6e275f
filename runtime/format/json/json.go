// Package json reads and writes one JSON object a line.
package json

import (
	"fmt"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/format/internal/lines"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/setting"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// Input returns the format that reads with the generated decoder of S.
func Input[S any, P column.SetOf[S]](decode func(P, *Reader)) format.Input {
	return input(func(set column.Set, r *Reader) { decode(set.(P), r) })
}

type input func(column.Set, *Reader)

func (input) Settings() []*setting.Setting { return setting.JSONInput }

func (decode input) Open(object format.Object, table *schema.Table) (func() (format.Split, error), error) {
	cutter, err := lines.NewCutter(object, table.Settings)
	if err != nil {
		return nil, err
	}
	start, _ := cutter.Peek()
	// Such a file is wrong as a whole, and must not pass as so many rejects.
	if first := strings.TrimSpace(firstLine(strings.TrimSpace(start))); strings.HasPrefix(first, "[") || first == "{" {
		return nil, fmt.Errorf("%s is a JSON array or an indented object, and must be one object a line; jq -c '.[]' or jq -c . converts it", object.Name())
	}
	return func() (format.Split, error) {
		block, err := cutter.Next(lines.AfterLastBreak)
		return &split{block, object, table, decode}, err
	}, nil
}

type split struct {
	*lines.Block
	object format.Object
	table  *schema.Table
	decode input
}

func (s *split) Count() (records int64) {
	r := Reader{hasCR: strings.Contains(s.Text, "\r")}
	for r.scanner.Rest = s.Text; r.scanner.Rest != ""; {
		if !isBlank(r.line()) {
			records++
		}
	}
	return records
}

func (s *split) Read(b *flow.Batch, set column.Set, limit int64, emit func() error) error {
	r := &Reader{hasCR: strings.Contains(s.Text, "\r")}
	r.scanner.Start(s.Block, s.object, s.table, b, limit, firstLine)
	return r.scanner.Batches(func() { s.decode(set, r) }, emit)
}

// Reader gives a generated decoder the rows of one batch.
type Reader struct {
	scanner lines.Scanner
	hasCR   bool
}

// Next moves to the next row, and reports false at the end of the batch.
func (r *Reader) Next() bool {
	s := &r.scanner
	for s.More() {
		number := s.Line
		line := r.line()
		if isBlank(line) {
			s.Line++
			continue
		}
		s.Clear()
		s.Begin()
		s.Line++
		if s.Accept(line, number, s.Scan(line)) {
			s.Prevail()
			return true
		}
	}
	return false
}

// Cell returns the row's next cell.
func (r *Reader) Cell() *text.Cell { return r.scanner.Cell() }

func (r *Reader) line() (line string) {
	rest := r.scanner.Rest
	if r.hasCR {
		line = firstLine(rest)
	} else {
		line, _, _ = strings.Cut(rest, "\n")
	}
	r.scanner.Rest = rest[lines.AfterBreak(rest, len(line)):]
	return line
}

func firstLine(text string) string {
	// A bounded look for LF keeps a file that has only CRs from being searched to its end for each line.
	const window = 1024
	for from := 0; from < len(text); from += window {
		part, _, ends := strings.Cut(text[from:min(from+window, len(text))], "\n")
		if part, _, cut := strings.Cut(part, "\r"); cut || ends {
			return text[:from+len(part)]
		}
	}
	return text
}

func isBlank(line string) bool {
	return line == "" || line[0] != '{' && strings.Trim(line, " \t") == ""
}

// Output returns the format that writes with the generated encoder of S.
func Output[S any, P column.SetOf[S]](encode func(P, *text.Writer, int)) format.Output {
	return output(lines.EncoderOf(encode))
}

type output lines.Encoder

func (output) Name() string { return "json" }

func (output) Settings() []*setting.Setting { return nil }

func (encode output) Open(_ *schema.Table, _ bool) (format.Writer, error) {
	return &lines.Writer{Rows: lines.Encoder(encode)}, nil
}
