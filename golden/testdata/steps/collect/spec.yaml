# Each aggregate narrows the groups of inner rows, and then folds one vector. An item that nothing uses is left out.
# Shows: newJob collect.gen.go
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
      - {left: products, on: products.sku = item.sku}
    where: item.qty > 0
    select:
      - sum(item.qty) as qty
      - qty / count(*) as mean
      - arg_max(products.title, item.qty) as most
      - list(distinct item.sku order by item.qty desc) filter (where products.sku is null) as unknown
      - min(item.sku) as unused
select: [orders.id, lines.* exclude unused]
into: out
