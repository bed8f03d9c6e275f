# Rows wait for a change log. The stream's where comes before the wait.
# Shows: newJob timesOf* ordersColumns.Pack ordersColumns.Unpack
version: 1
name: example
tables:
  orders:
    file: {path: orders.csv}
    time: {column: at, lateness: 1s}
    where: item > 0
    columns: {item: int32, at: {type: timestamptz, format: epoch_ms}}
  items:
    file: {path: items.jsonl, format: debezium}
    key: [id]
    time: {column: changed, lateness: 0s}
    columns: {id: int32 not null, title: string not null, changed: {type: timestamptz, meta: change_time}}
  out:
    file: {path: out.parquet}
from: orders
joins:
  - {left: items, as_of: orders.at, on: items.id = orders.item}
select: [items.title]
into: out
