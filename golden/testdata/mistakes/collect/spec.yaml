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
  products:
    file: {path: products.parquet}
    columns: {sku: string, title: string}
  out:
    file: {path: out.parquet}
from: orders
joins:
  - collect: lines
    joins:
      - {unnest: orders.items, as: item, position: n}
      - {left: products, on: products.sku = item.sku}
    where: sum(item.qty) > 0
    select:
      - item.qty
      - n + 1 as next
      - sum(max(item.qty)) as twice
      - sum(item.sku) as text
      - count(distinct item) as whole
      - max(item.qty, n) as best
      - sum(item.qty) over (order by n) as running
      - count(*) as size
      - count(item.qty) as size
      - count(*) as a.b
      - orders.*
select: [products.title, n, count(*)]
into: out
