# Only the columns that later steps use are repeated. A list is not: it is read at the row that the element came from.
# Shows: newJob listsOf* gather* select*
version: 1
name: example
tables:
  orders:
    file: {path: orders.parquet}
    columns:
      id: int64 not null
      note: string
      items: list<struct<sku string, qty int32>>
      prices: list<decimal(9,2)>
  out:
    file: {path: out.parquet}
from: orders
joins:
  - {unnest: orders.items, as: item, position: n, keep_empty: true}
select: [orders.id, item.sku, "orders.prices[n] as price"]
into: out
