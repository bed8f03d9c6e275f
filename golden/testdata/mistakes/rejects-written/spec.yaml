version: 1
name: sales
tables:
  sales: {file: {path: sales.csv}, columns: {id: int64}}
  out: {file: {path: out.parquet}}
from: sales
into: out
rejects: {into: out}
