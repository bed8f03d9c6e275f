# first_by ranks the table beforehand, and the declared columns break its ties.
# Shows: rank* tieKey match*
version: 1
name: example
tables:
  orders:
    file: {path: orders.parquet}
    columns: {zone: string}
  offers:
    file: {path: offers.parquet}
    columns: {zone: string, price: int32, up_to: float64}
  out:
    file: {path: out.parquet}
from: orders
joins:
  - {inner: offers, on: offers.zone = orders.zone, first_by: [price, up_to desc nulls first]}
select: [price]
into: out
