# Prices each order from a table that follows PostgreSQL, and names its buyer from a topic. The database needs
# wal_level = logical, and `create publication products for table products`:
#   BROKERS=127.0.0.1:9092 SHOP_URL=postgres://... lookupgen run specs/live/live.yaml --metrics 127.0.0.1:9464
version: 1
name: live

tables:
  orders:
    kafka: {brokers: "${BROKERS}", topic: orders, group: price}
    columns: {id: int64 not null, buyer: int64, sku: string, quantity: int32}
  products:
    postgres: {url: "${SHOP_URL}", table: products, follow: true}
    key: [sku]
    columns: {sku: string not null, price: "decimal(9,2)"}
  buyers:
    kafka: {brokers: "${BROKERS}", topic: buyers}
    key: [id]
    columns: {id: int64 not null, name: string}
  priced:
    kafka: {brokers: "${BROKERS}", topic: priced}
    key: [id]

from: orders
joins:
  - {left: products, on: products.sku = orders.sku}
  - {left: buyers, on: buyers.id = orders.buyer}
select: [orders.id, buyers.name, products.price * orders.quantity as total]
into: priced
rejects: {path: out/rejects.ndjson, max: unlimited}
