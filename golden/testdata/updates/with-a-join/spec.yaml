# A stream and its join make the changes to a dataset.
# Shows: update.gen.go newJob hitting
version: 1
name: example
tables:
  c:
    file: {path: c.parquet}
    columns: {id: int32, code: string}
  codes:
    file: {path: codes.parquet}
    key: [code]
    columns: {code: string, score: float64}
  t:
    file: {path: t/, format: parquet}
    columns: {id: int64, day: date, score: float64, note: string}
from: c
joins:
  - {inner: codes, on: codes.code = c.code}
update:
  table: t
  on: t.id = c.id
  where: t.day > date '2026-01-01'
  set: {score: codes.score, note: t.note}
  add: {code: c.code}
  mode: delete_insert
