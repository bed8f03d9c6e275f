package debezium

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/format/internal/lines"
	"github.com/lookupgen/lookupgen/runtime/internal/change"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// envelope is a parsed message. Its row images are JSON, and are empty if the message lacks them.
type envelope struct {
	op, before, after string
	// schemaText is the message's own schema, if it has one.
	schemaText string
	// isDocument is set if the rows were sent as strings, as MongoDB's are.
	isDocument bool

	row *text.Row
}

// The cells of an envelope.
const (
	opCell = iota
	beforeCell
	afterCell
	sentCell
	payloadCell
	schemaCell
	changedCell
	snapshotCell
	connectorCell
	versionCell
	databaseCell
	keyspaceCell
	namespaceCell
	tableCell
	collectionCell
)

var envelopePaths = [...][]string{
	opCell:         {"op"},
	beforeCell:     {"before"},
	afterCell:      {"after"},
	sentCell:       {"ts_ms"},
	payloadCell:    {"payload"},
	schemaCell:     {"schema"},
	changedCell:    {"source", "ts_ms"},
	snapshotCell:   {"source", "snapshot"},
	connectorCell:  {"source", "connector"},
	versionCell:    {"source", "version"},
	databaseCell:   {"source", "db"},
	keyspaceCell:   {"source", "keyspace"},
	namespaceCell:  {"source", "schema"},
	tableCell:      {"source", "table"},
	collectionCell: {"source", "collection"},
}

func newEnvelope() *envelope {
	var columns []*schema.Column
	for _, path := range envelopePaths {
		columns = append(columns, &schema.Column{Type: schema.Of(schema.JSON), Field: path})
	}
	return &envelope{row: text.NewRow(columns, nil)}
}

func (e *envelope) scan(message string) error {
	e.row.Clear()
	e.row.Begin()
	return e.row.Scan(message)
}

func (e *envelope) raw(cell int) string { return e.row.At(cell).Raw() }

// text returns a cell without its quotes and escapes. It is empty if the message lacks it.
func (e *envelope) text(cell int) string {
	spelled, _ := text.String(e.row.At(cell))
	return spelled
}

// read reports false for a line that changes no row: a blank, a tombstone, or a message of logical decoding.
func (e *envelope) read(line string) (isChange bool, err error) {
	if lines.IsBlank(line) || strings.TrimSpace(line) == "null" {
		return false, nil
	} else if err := e.scan(line); err != nil {
		return false, err
	}
	e.schemaText = e.raw(schemaCell)
	if payload := e.raw(payloadCell); e.raw(opCell) == "" {
		if absent, _ := text.Absent(e.row.At(payloadCell)); payload == "" && !absent {
			return false, nil
		} else if strings.HasPrefix(payload, `"`) {
			err = errors.New(
				"its payload is a string, as kcat -J writes it; jq -c '.payload | fromjson' gives the messages")
		} else if payload != "" {
			err = e.scan(payload)
		}
	}
	e.op, e.isDocument = strings.Trim(e.raw(opCell), `"`), false
	e.before, e.after = e.image(beforeCell), e.image(afterCell)
	err = cmp.Or(err, e.row.Err())
	switch {
	case err != nil || e.op == "m":
		return false, err
	case e.op == "":
		return false, errors.New("it has no op, so it is no Debezium change: unwrapped rows are format: json, " +
			"and a heartbeat, or a tool's wrapper around the message, must be taken out")
	case len(e.op) > 1 || !strings.ContainsAny(e.op, "rcudt"):
		return false, fmt.Errorf("its op %.20q is none of r, c, u and d", e.op)
	}
	return true, nil
}

// deleteOf returns the change that deletes the row which a message's key names.
func (e *envelope) deleteOf(key string) string {
	if e.scan(key) == nil && e.raw(schemaCell) != "" && e.raw(payloadCell) != "" {
		key = e.raw(payloadCell)
	}
	return `{"op":"d","before":` + key + `}`
}

// image returns the JSON of a row.
func (e *envelope) image(cell int) string {
	raw := e.raw(cell)
	if !strings.HasPrefix(raw, `"`) {
		return raw
	}
	e.isDocument = true
	return e.text(cell)
}

func (e *envelope) isOfMongoDB() bool { return e.isDocument || e.text(connectorCell) == "mongodb" }

// millis returns a cell that is a count of milliseconds.
func (e *envelope) millis(cell int) (millis int64, isKnown bool) {
	if e.raw(cell) == "" {
		return 0, false
	}
	millis, err := strconv.ParseInt(e.raw(cell), 10, 64)
	if err != nil {
		return 0, false
	}
	return millis, true
}

// times returns when the change was made and when it was sent, or 0 for what is not known.
func (e *envelope) times() (changed, sent int64) {
	changed, _ = e.millis(changedCell)
	sent, _ = e.millis(sentCell)
	return changed, cmp.Or(sent, changed)
}

// mark returns the row's place in a snapshot, or change.NoMark if it is a change.
func (e *envelope) mark() change.Mark {
	snapshot := e.text(snapshotCell)
	isMarked := snapshot != "" && snapshot != "false"
	// Old MySQL connectors mark a snapshot's rows as created.
	if e.op != "r" && (e.op != "c" || !isMarked) {
		return change.NoMark
	}
	switch snapshot {
	case "first", "first_in_data_collection":
		return change.First
	case "last", "last_in_data_collection":
		return change.Last
	case "incremental":
		return change.Incremental
	case "true":
		// The first releases that had incremental snapshots do not reliably distinguish them from full snapshots.
		if version := e.text(versionCell); !strings.HasPrefix(version, "1.6.") && !strings.HasPrefix(version, "1.7.") {
			return change.Middle
		}
	}
	return change.Unmarked
}

// hasWholeBefore reports whether the connector is one that always sends every column of a deleted row.
func (e *envelope) hasWholeBefore() bool {
	switch e.text(connectorCell) {
	case "mysql", "mariadb", "sqlserver", "db2":
		return true
	}
	return e.isDocument
}
