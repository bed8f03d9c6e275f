# A coalesce of a cast that may fail.
# Shows: select[A-Z]*
version: 1
name: example
tables:
  s:
    file: {path: s.parquet}
    columns: {a: int32, word: string}
  out:
    file: {path: out.parquet}
from: s
select:
  - coalesce(try_cast(word as int), a, 0) + 1 as number
into: out
