version: 1
name: tests
tables:
  s: {file: {path: s.csv}, columns: {name: string}}
  out: {file: {path: out.csv}}
from: s
into: out
tests:
  one: {given: {s: [{nane: a}], t: []}, expect: [{id: 1}], rejects: some}
