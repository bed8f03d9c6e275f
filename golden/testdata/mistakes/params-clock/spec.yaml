# A table that is loaded once cannot follow the time of a job that does not end.
version: 1
name: example
tables:
  s: {file: {path: inbox/, format: csv, follow: true}, columns: {sku: int32}}
  t: {file: {path: offers.csv}, where: until > now(), columns: {sku: int32, until: timestamptz}}
  out: {file: {path: out/, format: csv}}
from: s
joins: [{semi: t, on: t.sku = s.sku}]
select: [s.sku]
into: out
