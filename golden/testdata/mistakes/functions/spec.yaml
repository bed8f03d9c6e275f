version: 1
name: functions
functions: {lower: strings.ToLower, a: strings.Fields, b: fmt.Sprint, c: strings.ToUper, d: Slug, repeat: strings.Repeat}
tables:
  s: {file: {path: s.csv}, columns: {n: int32, more: {type: json, rest: true}}}
  out: {custom: {}}
from: s
select: [a(n), "repeat(n, 2)", repeat(n), repaet(n)]
into: out
