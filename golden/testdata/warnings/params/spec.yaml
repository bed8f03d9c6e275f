# A parameter that nothing uses.
version: 1
name: example
params: {day: date, folder: string}
tables:
  s: {file: {path: "${folder}/s.csv"}, columns: {n: int32}}
  out: {file: {path: out.csv}}
from: s
into: out
