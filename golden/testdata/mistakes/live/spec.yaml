version: 1
name: example
tables:
  orders:
    kafka: {brokers: "a:9092", topic: orders}
    columns: {id: int64, at: timestamptz}
  still: {file: {path: still.csv}, key: [id], on_bad_row: skip, columns: {id: int64}}
  keyless: {kafka: {brokers: "a:9092", topic: keyless}, on_bad_row: skip, columns: {id: int64}}
  shared: {kafka: {brokers: "a:9092", topic: shared}, key: [id], co_partitioned: true, columns: {id: int64}}
  plain: {file: {path: "*.csv", follow: true}, columns: {id: int64}}
  asked: {postgres: {url: "${URL}", table: a, follow: true}, key: [id], columns: {id: int64}}
  repeated: {postgres: {url: "${URL}", table: b, follow: true}, key: [id], duplicates: last, columns: {id: int64}}
  refreshed: {postgres: {url: "${URL}", table: c, follow: true}, key: [id], refresh: 1m, columns: {id: int64}}
  unkeyed: {postgres: {url: "${URL}", table: d, follow: true}, columns: {id: int64}}
  unfollowed: {postgres: {url: "${URL}", table: e, publication: e}, columns: {id: int64}}
  out: {file: {path: out/, format: parquet}}
from: orders
joins:
  - {left: still, on: still.id = orders.id}
  - {left: keyless, on: keyless.id = orders.id}
  - {left: shared, on: shared.id = orders.id}
  - {left: plain, on: plain.id = orders.id}
  - {left: asked, on: asked.id = orders.id, strategy: lookup}
  - {left: repeated, on: repeated.id = orders.id}
  - {left: refreshed, on: refreshed.id = orders.id}
  - {left: unkeyed, on: unkeyed.id = orders.id}
  - {left: unfollowed, on: unfollowed.id = orders.id}
select: [orders.id]
into: out
