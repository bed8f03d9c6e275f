# Columns whose Go names would clash all get a digest of their spelling.
# Shows: sColumns
version: 1
name: example
tables:
  s:
    file: {path: s.parquet}
    columns: {user_id: int32, user id: int32, vectors: int32, 2nd: int32}
  out:
    file: {path: out.parquet}
from: s
into: out
