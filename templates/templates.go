// Package templates holds the text that lookupgen writes and that does not vary with a spec's types. What does vary
// with them is built with jennifer, in gen/internal/emit.
//
// The package serves the tool alone, and may change in any release.
package templates

import (
	"bytes"
	"embed"
	"strconv"
	"text/template"
)

var (
	//go:embed *.tmpl
	files embed.FS
	all   = template.Must(template.ParseFS(files, "*.tmpl"))

	// sparkModule is plain Python and not a template, so that ruff and mypy can check it.
	//
	//go:embed spark_module.py
	sparkModule []byte
)

// render panics if a template names a field that its data lacks. No input can cause that.
func render(name string, data any) []byte {
	var text bytes.Buffer
	if err := all.ExecuteTemplate(&text, name, data); err != nil {
		panic(err)
	}
	return text.Bytes()
}

// Main returns the main.go of a job's binary, which imports the job's package from importPath. If importPath is empty,
// main.go is in the job's package.
func Main(importPath string) []byte { return render("main.go.tmpl", importPath) }

// API is the part of a generated package that its users call. Each of its strings must fit on one line.
type API struct {
	// Header marks the file as generated.
	Header, Package, Spec string
	Readers               []Reader
	// Description has the lines of the spec's description, each of which may follow a //.
	Description []string
	HasParams   bool
	// Joiner is nil unless the package has one.
	Joiner *Joiner
}

// Reader is the interface that serves a custom table.
type Reader struct {
	// Field is its field of Options.
	Field, Table string
	// Type names the interface. Key and Row name the structs that it takes and gives.
	Type, Key, Row string
}

// Joiner has the Go expressions that convert a joiner's rows.
type Joiner struct {
	InputCodec string
	// A job with one output has OutputCodec, and one with several has Outputs.
	OutputCodec string
	Outputs     []Output
}

// Output is one of a joiner's several outputs.
type Output struct {
	// Field is its field of the joiner's result.
	Field, Table string
	// Row names the struct of its rows, and Codec is the Go expression that converts them.
	Row, Codec string
}

// Source returns api.gen.go, not yet formatted.
func (a API) Source() []byte { return render("api.go.tmpl", a) }

// FirstSpec is the spec that init prints. Tables, Joins and Select are indented lines of YAML.
type FirstSpec struct {
	Stream, Sink          string
	Tables, Joins, Select string
	HasBadRows            bool
}

// YAML returns the spec's text.
func (s FirstSpec) YAML() string { return string(render("first_spec.yaml.tmpl", s)) }

// SparkModule returns the Python module that runs a job in Spark's tasks, given the job's description in JSON.
func SparkModule(manifest []byte) []byte {
	// Python reads these escapes as Go writes them.
	return bytes.Replace(sparkModule, []byte(`"{}"`), []byte(strconv.QuoteToASCII(string(manifest))), 1)
}
