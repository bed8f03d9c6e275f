version: 1
name: time
tables:
  s: {file: {path: s.csv}, columns: {k: string collate nocase, n: int32, at: timestamp}}
  a: {file: {path: a.csv}, key: [k, n], time: {column: at, idle: 1s}, where: n > 0, columns: {k: string, n: int32, at: date}}
  b: {file: {path: b.csv}, key: [n], time: {column: at, lateness: soon}, columns: {n: int32, at: int64}}
  c: {file: {path: c.csv}, delete_when: n = 0, columns: {n: int32, op: {type: string, meta: op}}}
  d: {file: {path: d.jsonl, format: debezium}, columns: {n: int32}}
  out: {file: {path: out.jsonl, format: debezium}}
from: s
joins:
  - {semi: a, as_of: s.at, on: a.k = s.k and a.n > s.n, strategy: scan}
  - {semi: b, as_of: s.at, on: b.n = s.n}
  - {semi: b, as: again, as_of: s.n, on: again.n = s.n}
  - {semi: c, strict: true, on: c.n = s.n}
  - {semi: d, on: d.n = s.n}
select: [s.n]
into: out
