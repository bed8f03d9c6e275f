# Sends each order to the tables that want it: the known ones to be shipped, the unknown ones to be looked into, and the
# large ones to the warehouse as well.
version: 1
name: triage
tables:
  orders:
    file: {path: specs/triage/orders.csv}
    columns: {id: int64 not null, sku: string, qty: int32, boxes: int32}
  products:
    file: {path: specs/triage/products.csv}
    key: [sku]
    columns: {sku: string not null, title: string not null}
  matched:
    file: {path: "-", format: csv}
  unknown:
    file: {path: out/unknown.csv}
  bulk:
    file: {path: out/bulk.parquet}
    layout: {sort_by: [per_box desc]}
from: orders
joins:
  - {left: products, on: products.sku = orders.sku}
select: [orders.id, products.title]
into:
  - {table: matched, where: products.sku is not null}
  - {table: unknown, where: products.sku is null, select: [orders.id, orders.sku]}
  - {table: bulk, where: orders.qty >= 100, select: [orders.id, orders.qty // orders.boxes as per_box]}
tests:
  an order goes to every table that wants it:
    given:
      products: [{sku: tea, title: Green tea}]
      orders: [{id: 1, sku: tea, qty: 120, boxes: 4}, {id: 2, sku: jam, qty: 1, boxes: 0}]
    expect:
      matched: [{id: 1, title: Green tea}]
      unknown: [{id: 2, sku: jam}]
      bulk: [{id: 1, per_box: 30}]
  one that fails for a table goes to none:
    given:
      products: [{sku: tea, title: Green tea}]
      orders: [{id: 1, sku: tea, qty: 120, boxes: 0}]
    expect: {}
    rejects: 1
