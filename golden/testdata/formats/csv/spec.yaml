# CSV is decoded a column at a time, and encoded a row at a time.
# Shows: decode.gen.go encode.gen.go
version: 1
name: example
tables:
  s:
    file: {path: s.csv}
    columns: {n: int32, price: "decimal(9,2)", at: timestamptz}
  out:
    file: {path: "-", format: csv, header: false}
from: s
into: out
