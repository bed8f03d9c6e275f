version: 1
name: example
tables:
  orders: {file: {path: orders.csv}, time: {column: at, lateness: 1s}, columns: {buyer: int64, at: timestamptz}}
  buyers: {redis: {url: "${URL}", key_template: "buyer:{id}"}, columns: {id: int64 not null, name: string}}
  rates: {file: {path: rates.csv}, time: {column: at, lateness: 1s}, columns: {at: timestamptz, rate: int64}}
  out: {file: {path: out.parquet}}
from: orders
joins:
  - {left: buyers, on: buyers.id = orders.buyer, retry_miss: {times: 5, every: 2s, ordered: false}}
  - {left: rates, as_of: orders.at}
  - {dedupe: [buyers.name]}
select: [buyers.name, rates.rate]
into: out
