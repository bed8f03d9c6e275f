# A lookup in a table without a key.
# Shows: stockTable
version: 1
name: example
tables:
  orders:
    file: {path: orders.parquet}
    columns: {item: int64}
  stock:
    mysql: {url: "${DEPOT_URL}", table: stock}
    columns: {item: int64, count: int32}
  out:
    file: {path: out.parquet}
from: orders
joins:
  - {left: stock, on: stock.item = orders.item and stock.count > 0}
select: [stock.count]
into: out
