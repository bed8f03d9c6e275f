# A table without a lateness is read whole before the stream, and no row waits.
# Shows: newJob deleting
version: 1
name: example
tables:
  orders:
    file: {path: orders.parquet}
    columns: {item: int32, day: date}
  prices:
    file: {path: prices.parquet}
    key: [item]
    time: {column: since}
    delete_when: price is null
    columns: {item: int32 not null, since: timestamp not null, price: int32}
  out:
    file: {path: out.parquet}
from: orders
joins:
  - {left: prices, as_of: orders.day, strict: true, on: prices.item = orders.item}
select: [prices.price]
into: out
