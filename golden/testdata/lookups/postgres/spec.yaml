# One part of on is sent, one is pushed down as a filter, and one is kept.
# Shows: itemsTable itemsParams ask* match* newJob
version: 1
name: example
tables:
  orders:
    file: {path: orders.parquet}
    columns: {item: int64}
  items:
    postgres: {url: "${SHOP_URL}", table: items}
    key: [id]
    columns: {id: int32 not null, title: string, sold: bool, weight: float64}
  out:
    file: {path: out.parquet}
from: orders
joins:
  - {left: items, on: items.id = orders.item and items.sold and length(items.title) > 0}
select: [items.title]
into: out
