package store

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// topicsSpec takes further settings of its stream, of a topic that is loaded, and of one that rows wait for.
const topicsSpec = `version: 1
name: topics
tables:
  s: {kafka: {brokers: b, topic: s%s}, time: {column: at, lateness: 0s}, columns: {id: int64, at: timestamp}}
  loaded: {kafka: {brokers: b, topic: l%s}, columns: {id: int64}}
  versions: {kafka: {brokers: b, topic: v%s}, key: [id], time: {column: at, lateness: 0s},
    columns: {id: int64, at: timestamp}}
  out: {file: {path: out/, format: csv}}
from: s
joins: [{left: loaded, on: loaded.id = s.id}, {left: versions, as_of: s.at, on: versions.id = s.id}]
select: [s.id]
into: out
`

func TestSettingsOfATopicThatHaveNoEffectAreReported(t *testing.T) {
	const avro, ends = `, format: avro, registry: "http://r"`, ", stop: end"
	for _, test := range []struct{ stream, loaded, versions, mistake, warning string }{
		{
			stream: ", group: g, session_timeout: 6s, start: latest", loaded: ", stop: end, start: 2026-01-01",
			versions: ", start: latest",
		},
		{stream: ends, loaded: ends},
		{stream: avro + ", nulls: [NA]"},
		{stream: ", session_timeout: 6s", warning: "session_timeout has no effect without a group"},
		{stream: ", tls: {key: k.pem}", warning: "tls.key is of no use"},
		{stream: ends, loaded: ", stop: never", versions: ends, warning: "stop has no effect"},
		{stream: avro + `, decimal_mark: ","`, mistake: `has no setting "decimal_mark"`},
		{stream: ", transaction_timeout: 1m", mistake: `has no setting "transaction_timeout"`},
		{loaded: ", group: g", mistake: "group is for the stream"},
		{versions: ", group: g", mistake: "group is for the stream"},
		{versions: ", session_timeout: 6s", mistake: "session_timeout is for the stream"},
		{loaded: ", start: latest", mistake: "would always be empty"},
		{loaded: ", stop: end, refresh: 1m", mistake: "stop: end has no effect"},
	} {
		text := fmt.Sprintf(topicsSpec, test.stream, test.loaded, test.versions)
		s, mistakes, err := spec.Read("spec.yaml", strings.NewReader(text), "", Names())
		if err != nil {
			t.Fatal(err)
		}
		for _, table := range s.Tables[:3] {
			Of(table).Plan(connector.Source, table, new(schema.Table), mistakes)
		}
		CheckTopics(s, mistakes)
		if (mistakes.Len() > 0) != (test.mistake != "") || !strings.Contains(mistakes.Error(), test.mistake) {
			t.Errorf("%+v has the mistakes: %v", test, mistakes)
		}
		warnings := strings.Join(mistakes.Warnings(), "\n")
		if (warnings != "") != (test.warning != "") || !strings.Contains(warnings, test.warning) {
			t.Errorf("%+v has the warnings: %s", test, warnings)
		}
	}
}
