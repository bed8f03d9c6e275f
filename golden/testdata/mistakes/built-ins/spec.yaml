# Mistakes in calls of built-in functions, and what an unknown one is told.
version: 1
name: example
tables:
  s:
    file: {path: s.parquet}
    columns: {n: int32, w: string, doc: json, tags: list<string>, seen: timestamp, ok: bool}
  out:
    file: {path: out.parquet}
from: s
into: out
select:
  - nvl(n, 0) as a
  - getdate() as b
  - explode(tags) as c
  - datediff('day', seen, seen) as d
  - get_json_object(doc, '$.a') as e
  - list_tranform(tags) as f
  - row_number() as g
  - later + 1 as h
  - n + w as later
  - later + 1 as i
  - list_transform(tags, upper) as j
  - list_filter(tags, t -> t) as k
  - struct_pack(x := 1, X := 2) as l
  - struct_pack(n + 1) as m
  - "[n, w] as o"
  - doc -> '$.a[' as p
  - w || doc ->> 'a' as q
  - printf('%d', w) as r
  - printf('%s %s', w) as t
  - time_bucket(interval '1 month 1 day', seen) as u
  - date_diff('fortnight', seen, seen) as v
  - ok & ok as x
  - tags || w as y
