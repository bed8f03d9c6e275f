version: 1
name: servers
tables:
  s: {file: {path: s.csv}, columns: {id: int32, n: int32}}
  out: {postgres: {url: "${URL}", table: t, write: upsert}, layout: {partition_by: [n]}}
from: s
into: out
