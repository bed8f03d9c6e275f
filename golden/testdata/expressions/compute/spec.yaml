# One column is copied, and the other is computed.
# Shows: select.gen.go
version: 1
name: example
tables:
  s:
    file: {path: s.parquet}
    columns: {a: int32, b: int32}
  out:
    file: {path: out.parquet}
from: s
select:
  - a
  - a * b as product
into: out
