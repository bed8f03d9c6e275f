# Each output has its own route. The stream is pruned by what all of their conditions have in common.
# Shows: newJob worker select.gen.go layoutKeys* api.gen.go MatchedOutput
version: 1
name: routed
tables:
  orders:
    file: {path: orders/, format: parquet}
    columns: {id: int64 not null, day: date, sku: int32, qty: int32, boxes: int32, note: string}
  products:
    file: {path: products.csv}
    key: [sku]
    columns: {sku: int32 not null, title: string, weight: float64}
  matched:
    file: {path: matched/, format: parquet}
    layout: {partition_by: [day]}
  bulk:
    file: {path: bulk.csv}
    layout: {sort_by: [per_box desc]}
from: orders
joins:
  - {left: products, on: products.sku = orders.sku}
select: [orders.id, orders.day, upper(products.title) as title]
into:
  - {table: matched, where: products.sku is not null and orders.day >= date '2026-04-01'}
  - table: bulk
    where: orders.qty > 6 and orders.day >= date '2026-01-01'
    select: [orders.id, orders.qty // orders.boxes as per_box]
