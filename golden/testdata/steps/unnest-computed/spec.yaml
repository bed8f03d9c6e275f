# A list that is computed gets a vector of its own.
# Shows: newJob listOf* listsOf* gather*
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
  - {unnest: "string_split(orders.note, ' ')", as: word}
select: [orders.id, word]
into: out
