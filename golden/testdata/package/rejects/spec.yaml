# Where rejected rows go.
# Shows: newJob
version: 1
name: example
tables:
  s:
    file: {path: s.parquet}
    columns: {n: int32}
  out:
    file: {path: out.parquet}
from: s
into: out
rejects: {path: rejects.ndjson, max: unlimited}
