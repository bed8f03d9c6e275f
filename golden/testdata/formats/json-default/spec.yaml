# A nested field with a default, which is for a field that is absent.
# Shows: sTable decode selectCity
version: 1
name: example
tables:
  s:
    file: {path: s.ndjson}
    columns:
      city: {type: string, field: [user, city], default: "'unknown'"}
  out:
    file: {path: out.parquet}
from: s
into: out
