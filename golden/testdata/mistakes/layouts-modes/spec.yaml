version: 1
name: modes
tables:
  s: {file: {path: s.csv}, columns: {id: int32}}
  t: {file: {path: t-*.csv, follow: true}, columns: {id: int32}}
  out: {file: {path: out.csv, write: append}}
from: s
joins: [{semi: t, on: t.id = s.id}]
select: [s.id]
into: out
