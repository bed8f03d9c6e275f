# A quotient of decimals is exact until it is rounded.
# Shows: select[A-Z]*
version: 1
name: example
tables:
  s:
    file: {path: s.parquet}
    columns: {price: "decimal(9,2) not null", count: int32 not null}
  out:
    file: {path: out.parquet}
from: s
select:
  - price / count as each
  - ceil(price / count) as most
into: out
