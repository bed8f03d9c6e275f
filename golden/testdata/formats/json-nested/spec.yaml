# Nested columns in JSON.
# Shows: decode.gen.go encode.gen.go
version: 1
name: example
tables:
  s:
    file: {path: s.ndjson}
    columns:
      items: list<struct<sku string, quantity int32>>
      counts: map<string, int64>
  out:
    file: {path: out.ndjson}
from: s
into: out
