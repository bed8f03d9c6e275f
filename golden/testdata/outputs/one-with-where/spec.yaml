# The where of a job's only output is a plain filter.
# Shows: newJob
version: 1
name: large
tables:
  orders:
    file: {path: orders.parquet}
    columns: {id: int64 not null, qty: int32}
  large:
    file: {path: large.csv}
from: orders
into:
  - {table: large, where: qty > 6, select: [id]}
