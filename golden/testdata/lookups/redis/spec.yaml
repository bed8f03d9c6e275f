# A lookup with a cache, which asks again after a miss.
# Shows: buyersTable newJob
version: 1
name: example
tables:
  orders:
    file: {path: orders.parquet}
    columns: {buyer: string}
  buyers:
    redis: {url: "${REDIS_URL}", key_template: "buyer:{name}"}
    cache: {ttl: 1m}
    columns: {name: string not null, city: string}
  out:
    file: {path: out.parquet}
from: orders
joins:
  - {left: buyers, on: buyers.name = orders.buyer, retry_miss: {times: 2, every: 1s}}
select: [buyers.city]
into: out
