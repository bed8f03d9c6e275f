# A left join on a key. The columns that nothing uses are not read.
# Shows: joins.gen.go job.gen.go
version: 1
name: example
tables:
  orders:
    file: {path: orders.parquet}
    columns: {item: int32, comment: string}
  items:
    file: {path: items.parquet}
    key: [id]
    columns: {id: int32 not null, title: string, weight: float64}
  out:
    file: {path: out.parquet}
from: orders
joins:
  - {left: items, on: items.id = orders.item}
select: [items.title]
into: out
