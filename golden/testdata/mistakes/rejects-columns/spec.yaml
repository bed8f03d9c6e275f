version: 1
name: sales
tables:
  sales: {file: {path: sales.csv}, columns: {id: int64}}
  out: {file: {path: out.parquet}}
  dead:
    file: {path: dead/, format: parquet}
    columns: {at: string, raeson: string, message: "list<int32>"}
from: sales
into: out
rejects: {into: dead, path: rejects.jsonl, most: 3}
