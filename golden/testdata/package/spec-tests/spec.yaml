# For a spec's tests every store is a JSON file, so the lookup becomes a scan.
# For: tests
# Shows: newJob
version: 1
name: example
tables:
  orders:
    file: {path: orders.parquet}
    columns: {item: int64}
  items:
    postgres: {url: "${SHOP_URL}", table: items}
    columns: {id: int64, title: string}
  out:
    file: {path: out.parquet}
from: orders
joins:
  - {left: items, on: items.id = orders.item}
select: [items.title]
into: out
tests:
  a miss:
    given: {orders: [{item: 1}]}
    expect: [{title: null}]
