# The Go types that a program gives to a joiner, and takes from it.
# Shows: rows.gen.go outputCodec
version: 1
name: example
tables:
  s:
    file: {path: s.parquet}
    columns: {price: "decimal(9,2)", at: timestamptz not null, tags: list<string>}
  out:
    file: {path: out.parquet}
from: s
into: out
