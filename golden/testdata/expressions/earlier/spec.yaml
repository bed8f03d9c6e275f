# An earlier name of select is computed once for a row.
# Shows: select[A-Z]* shared* compute scratch
version: 1
name: example
tables:
  s:
    file: {path: s.parquet}
    columns: {price: int64, qty: int64}
  out:
    file: {path: out.parquet}
from: s
select:
  - price * qty as total
  - total + total // 5 as taxed
into: out
