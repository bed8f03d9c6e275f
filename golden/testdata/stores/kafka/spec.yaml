# Avro in one topic to JSON in another. A job that need not end serves metrics.
# Shows: tables.gen.go newJob
version: 1
name: example
tables:
  s:
    kafka: {brokers: "${BROKERS}", topic: orders, group: copy, format: avro, registry: "${REGISTRY}"}
    columns: {id: int64 not null, sent: {type: timestamptz, meta: timestamp}}
  out:
    kafka: {brokers: "${BROKERS}", topic: copies}
    key: [id]
from: s
into: out
