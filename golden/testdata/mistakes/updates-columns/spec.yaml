version: 1
name: columns
tables:
  c: {file: {path: c.csv}, columns: {id: int32, n: int32}}
  t: {file: {path: t.csv}, key: [k], columns: {k: int32, id: int32, n: int32, day: {type: date, format: epoch_days}, must: int32 not null}}
from: c
update:
  table: t
  on: t.id = c.id
  mode: merge_on_read
  set: {k: 1, id: 2, n: 3, day: null, mst: 4}
  add: {n: 5, must: 6, typeless: null}
into: t
