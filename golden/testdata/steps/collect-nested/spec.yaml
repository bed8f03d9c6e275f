# A collect may hold another, and a name is free again once its collect has ended.
# Shows: newJob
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
      - {unnest: orders.items, as: item}
      - collect: names
        joins: [{inner: products, on: products.sku = item.sku}]
        select: [count(*) as titles]
    select: [max(names.titles) as most]
  - {left: products, on: products.sku = orders.note}
select: [orders.id, lines.most, products.title]
into: out
