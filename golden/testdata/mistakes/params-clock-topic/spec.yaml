# A topic that is told never to stop is as endless as one that is told nothing.
version: 1
name: example
tables:
  s: {kafka: {brokers: "localhost:9092", topic: s, stop: never}, columns: {sku: int32}}
  t: {file: {path: offers.csv}, where: until > now(), columns: {sku: int32, until: timestamptz}}
  out: {file: {path: out/, format: csv}}
from: s
joins: [{semi: t, on: t.sku = s.sku}]
select: [s.sku]
into: out
