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
  - {unnest: orders.items, keep_empty: yes}
  - {collect: lines, select: [count(*) as size], on: "true"}
  - {collect: more, joins: [], select: []}
  - {explode: orders.items, as: item}
select: [orders.id]
into: out
