# greatest passes over NULLs.
# Shows: select[A-Z]*
version: 1
name: example
tables:
  s:
    file: {path: s.parquet}
    columns: {a: int32, b: int64 not null}
  out:
    file: {path: out.parquet}
from: s
select:
  - greatest(a, b) as larger
into: out
