# A task has no rejects, so their table is left out.
# For: spark
version: 1
name: sales
tables:
  sales: {file: {path: sales.csv}, columns: {id: int64}}
  out: {file: {path: out.parquet}}
  dead: {file: {path: dead/, format: parquet}}
from: sales
into: out
rejects: {into: dead}
