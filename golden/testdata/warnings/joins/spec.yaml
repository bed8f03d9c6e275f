# Parts of joins that have no effect.
version: 1
name: example
tables:
  orders:
    file: {path: orders.parquet}
    columns: {item: int32}
  items:
    file: {path: items.parquet}
    key: [id]
    time: {column: since}
    columns: {id: int32, since: date}
  notes:
    file: {path: notes.parquet}
    time: {column: at}
    columns: {item: int32, at: date}
  out:
    file: {path: out.parquet}
from: orders
joins:
  - {left: items, on: items.id = orders.item, first_by: [items.since]}
  - {left: notes, on: notes.item = orders.item, first_by: [orders.item]}
select: [orders.item]
into: out
