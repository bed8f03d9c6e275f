# Decimals carry no scale at run time, so each helper is told it.
# Shows: select[A-Z]*
version: 1
name: example
tables:
  s:
    file: {path: s.parquet}
    columns: {price: "decimal(9,2) not null"}
  out:
    file: {path: out.parquet}
from: s
select:
  - cast(price as decimal(7,1)) as shorter
  - round(price * 1.19, 2) as gross
  - floor(price) as whole
  - price > 9.995 as dear
into: out
