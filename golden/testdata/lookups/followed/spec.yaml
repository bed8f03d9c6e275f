# A followed table is held, and is indexed by its key alone where a bad change must be found by it.
# Shows: newJob
version: 1
name: example
tables:
  orders: {kafka: {brokers: "a:9092", topic: orders}, columns: {sku: string, weight: int32}}
  products:
    postgres: {url: "${URL}", table: products, follow: true, publication: shop}
    key: [sku]
    columns: {sku: string not null, heaviest: int32, price: int64}
  bands:
    kafka: {brokers: "a:9092", topic: bands}
    key: [id]
    on_bad_row: skip
    columns: {id: int32 not null, low: int32, high: int32}
  out: {file: {path: out/, format: parquet}}
from: orders
joins:
  - {left: products, on: products.sku = orders.sku and products.heaviest >= orders.weight}
  - {left: bands, on: orders.weight between bands.low and bands.high}
select: [products.price, bands.id]
into: out
