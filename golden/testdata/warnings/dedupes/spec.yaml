version: 1
name: once
tables:
  changes:
    file: {path: changes.csv}
    time: {column: at, lateness: 1m}
    columns: {id: int64, qty: int32, at: timestamptz}
  stock:
    file: {path: stock/, format: parquet}
    columns: {id: int64, qty: int32}
from: changes
joins:
  - {dedupe: [changes.id], within: 1h}
  - {dedupe: ["'id'"], within: 1s}
update:
  table: stock
  on: stock.id = changes.id
  on_miss: reject
  set: {qty: changes.qty}
