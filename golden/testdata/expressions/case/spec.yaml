# A case without an else.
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
  - case when a > 5 then 'big' when word like 'x%' then word end as size
into: out
