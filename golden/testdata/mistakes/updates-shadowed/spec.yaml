version: 1
name: shadowed
tables:
  c: {file: {path: c.csv}, key: [id], duplicates: first, columns: {id: int32}}
  t: {file: {path: t.csv}, columns: {id: int32, n: int32, m: {type: int32, field: n}}}
from: c
update: {table: t, on: t.id = c.id, set: {n: t.m + 1}}
