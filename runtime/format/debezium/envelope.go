package debezium

import (
	"errors"
	"fmt"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/format/internal/lines"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// envelope is a message around its rows, which are JSON, or empty if it lacks them.
type envelope struct {
	op, before, after, millis string
	isSnapshot                bool
	schema                    rowSchema

	row *text.Row
}

// The cells of an envelope.
const opCell, beforeCell, afterCell, millisCell, snapshotCell, payloadCell, schemaCell = 0, 1, 2, 3, 4, 5, 6

func newEnvelope() *envelope {
	var columns []*schema.Column
	for _, path := range [][]string{{"op"}, {"before"}, {"after"}, {"source", "ts_ms"}, {"source", "snapshot"}, {"payload"}, {"schema"}} {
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

// read reports false for a line that changes no row: a blank, a tombstone, or a message of logical decoding.
func (e *envelope) read(line string) (isChange bool, err error) {
	if lines.IsBlank(line) || strings.TrimSpace(line) == "null" {
		return false, nil
	} else if err := e.scan(line); err != nil {
		return false, err
	}
	if err := e.schema.read(e.raw(schemaCell)); err != nil {
		return false, err
	}
	if payload := e.raw(payloadCell); e.raw(opCell) == "" {
		if absent, _ := text.Absent(e.row.At(payloadCell)); payload == "" && !absent {
			return false, nil
		} else if strings.HasPrefix(payload, `"`) {
			err = errors.New("its payload is a string, as kcat -J writes it; jq -c '.payload | fromjson' gives the messages")
		} else if payload != "" {
			err = e.scan(payload)
		}
	}
	e.op, e.before, e.after, e.millis = strings.Trim(e.raw(opCell), `"`), e.raw(beforeCell), e.raw(afterCell), e.raw(millisCell)
	// Old MySQL connectors mark a snapshot's rows as created.
	snapshot := strings.Trim(e.raw(snapshotCell), `"`)
	e.isSnapshot = e.op == "r" || e.op == "c" && snapshot != "" && snapshot != "false"
	switch {
	case err != nil || e.op == "m":
		return false, err
	case e.op == "":
		return false, errors.New("it has no op, so it is no Debezium change: unwrapped rows are format: json, and a heartbeat, or a tool's wrapper around the message, must be taken out")
	case len(e.op) > 1 || !strings.ContainsAny(e.op, "rcudt"):
		return false, fmt.Errorf("its op %.20q is none of r, c, u and d", e.op)
	}
	return true, nil
}
