# An idle in inputs that are never silent.
version: 1
name: example
tables:
  orders:
    file: {path: orders.csv}
    time: {column: at, lateness: 1s, idle: 1m}
    columns: {item: int32, at: timestamp}
  prices:
    file: {path: prices.csv}
    key: [item]
    time: {column: since, lateness: 0s, idle: 1m}
    columns: {item: int32, since: timestamp}
  out:
    file: {path: out.parquet}
from: orders
joins:
  - {semi: prices, as_of: orders.at, on: prices.item = orders.item}
select: [orders.item]
into: out
