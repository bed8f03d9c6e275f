# A lookup by the start of a key, and by a range of its next part.
# Shows: pricesTable keys.gen.go
version: 1
name: example
tables:
  orders:
    file: {path: orders.parquet}
    columns: {item: int64, day: date}
  prices:
    pebble: {path: prices}
    key: [item, since]
    columns: {item: int64 not null, since: date not null, price: "decimal(9,2)"}
  out:
    file: {path: out.parquet}
from: orders
joins:
  - {left: prices, on: prices.item = orders.item and prices.since <= orders.day, first_by: [prices.since desc]}
select: [prices.price]
into: out
