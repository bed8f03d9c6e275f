version: 1
name: directions
tables:
  s: {file: {path: s.csv}, time: {column: at, lateness: 0s}, columns: {n: int32, at: timestamp}}
  a: {file: {path: a.csv}, time: {column: at, lateness: 0s}, columns: {n: int32, at: timestamp}}
  b: {file: {path: b.csv}, columns: {n: int32}}
  c: {file: {path: c.csv}, key: [n], time: {column: at}, columns: {n: int32, at: timestamp}}
  log: {file: {path: log.jsonl, format: debezium}, time: {column: at}, columns: {n: int32, m: int32, at: timestamp}}
  out: {file: {path: out.jsonl}}
from: s
joins:
  - {semi: a, as: a1, as_of: s.at, direction: forward}
  - {semi: a, as: a2, as_of: s.at, direction: closest}
  - {semi: a, as: a3, as_of: s.at, tolerance: -2s}
  - {semi: a, as: a4, as_of: s.at, tolerance: "${WITHIN}"}
  - {semi: a, as: a5, as_of: s.at, tolerance: 0s, strict: true}
  - {semi: b, as: b1, on: b1.n = s.n, direction: nearest, tolerance: 1s}
  - {semi: b, as: b2, as_of: s.at}
  - {semi: c, as_of: s.at}
  - {semi: log, as: l1, as_of: s.at, on: l1.n = s.n}
  - {semi: log, as: l2, as_of: s.at, on: l2.m = s.n}
  - {semi: log, as: l3, as_of: s.at, on: l3.n + 1 = s.n}
select: [s.n]
into: out
