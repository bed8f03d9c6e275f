# A row may be rejected after it has waited, so the wait keeps its text. Every row moves the watermark, so the
# job's where is not pushed down.
# Shows: newJob
version: 1
name: example
tables:
  orders:
    file: {path: orders.parquet}
    time: {column: at, lateness: 1s}
    columns: {item: int32, quantity: int32, at: timestamp}
  prices:
    file: {path: prices.parquet}
    key: [item]
    time: {column: since, lateness: 0s}
    columns: {item: int32, since: timestamp, cents: int32}
  out:
    file: {path: out.parquet}
from: orders
joins:
  - {left: prices, as_of: orders.at, on: prices.item = orders.item}
where: quantity > 0
select: [cents * quantity as total]
into: out
