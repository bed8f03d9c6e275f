# A row that a join would reject must reach it, so only the where before the join is pushed down.
version: 1
name: example
tables:
  orders:
    file: {path: orders/, format: parquet}
    where: year = 2026
    columns: {year: int16, item: int32, quantity: int32}
  items:
    file: {path: items.parquet}
    columns: {id: int32}
  out:
    file: {path: out.parquet}
from: orders
joins:
  - {semi: items, on: items.id = orders.item, on_miss: reject}
where: quantity > 0
select: [item]
into: out
