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
      doc: json
  products:
    file: {path: products.parquet}
    columns: {sku: string, title: string}
  out:
    file: {path: out.parquet}
from: orders
joins:
  - {unnest: orders.note, as: word}
  - {unnest: orders.doc, as: part}
  - {unnest: orders.prices, as: orders}
  - {unnest: orders.prices, as: price, position: price}
select: [orders.id]
into: out
