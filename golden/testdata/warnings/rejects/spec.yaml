version: 1
name: sales
tables:
  sales: {file: {path: sales.csv}, columns: {id: int64}}
  out: {file: {path: out.parquet}}
  dead:
    postgres: {url: "${URL}", table: dead}
    columns: {at: {type: string, default: "''"}, row: string}
from: sales
into: out
rejects: {into: dead}
