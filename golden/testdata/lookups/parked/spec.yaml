# A row is parked with the columns that the steps before its join have given it.
# Shows: newJob
version: 1
name: example
tables:
  orders: {file: {path: orders.csv}, columns: {shop: int32, buyer: int64}}
  shops: {file: {path: shops.csv}, columns: {id: int32, town: string}}
  buyers: {redis: {url: "${URL}", key_template: "buyer:{id}"}, columns: {id: int64 not null, name: string}}
  out: {file: {path: out.parquet}}
from: orders
joins:
  - {left: shops, on: shops.id = orders.shop}
  - {left: buyers, on: buyers.id = orders.buyer, retry_miss: {times: 5, every: 2s, ordered: false}}
select: [shops.town, buyers.name]
into: out
