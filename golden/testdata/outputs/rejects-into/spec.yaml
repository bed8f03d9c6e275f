# Rejects go to a dataset with a layout, by a pipeline of their own.
# Shows: job.gen.go worker.appendOutputDead worker.layoutKeysDead rejectFields
version: 1
name: sales
tables:
  sales: {file: {path: sales.csv}, columns: {id: int64 not null}}
  out: {file: {path: out.parquet}}
  dead:
    file: {path: dead/, format: parquet, write: append}
    layout: {partition_by: [reason]}
from: sales
into: out
rejects: {into: dead, max: unlimited}
