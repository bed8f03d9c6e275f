# Avro files. The decoder takes a row at a time, and the writer needs no generated code.
# Shows: decode newJob
version: 1
name: example
tables:
  s:
    file: {path: s.avro}
    columns: {id: int64 not null, price: "decimal(9,2)"}
  out:
    file: {path: out.avro}
from: s
into: out
