# A change log that is joined without as_of is replayed to its end. Its where is not pushed down.
# Shows: itemsTable newJob
version: 1
name: example
tables:
  orders:
    file: {path: orders.parquet}
    columns: {item: int32}
  items:
    file: {path: items.jsonl, format: debezium}
    key: [id]
    where: title <> 'hidden'
    columns: {id: int32 not null, title: string not null}
  out:
    file: {path: out.parquet}
from: orders
joins:
  - {left: items, on: items.id = orders.item}
select: [items.title]
into: out
