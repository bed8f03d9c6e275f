# A range is indexed, and is tested again on each candidate.
# Shows: bounds* match* newJob
version: 1
name: example
tables:
  orders:
    file: {path: orders.parquet}
    columns: {kilograms: float64}
  rates:
    file: {path: rates.parquet}
    columns: {low: float64, high: float64, price: int32}
  out:
    file: {path: out.parquet}
from: orders
joins:
  - {inner: rates, on: kilograms >= low and kilograms < high, on_miss: reject}
select: [price]
into: out
