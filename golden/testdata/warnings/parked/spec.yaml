version: 1
name: example
tables:
  orders: {file: {path: orders.csv}, columns: {id: int64 not null, buyer: int64}}
  buyers: {redis: {url: "${URL}", key_template: "buyer:{id}"}, columns: {id: int64 not null, name: string}}
  out: {postgres: {url: "${URL}", table: named, write: upsert}, key: [id]}
from: orders
joins:
  - {left: buyers, on: buyers.id = orders.buyer, retry_miss: {times: 5, every: 2s, ordered: false}}
select: [orders.id, buyers.name]
into: out
