# Two joins load a table once, less the rows that its where drops. One computes its key.
# Shows: newJob passing keysOfFree*
version: 1
name: example
tables:
  orders:
    file: {path: orders.parquet}
    columns: {class: int8}
  offers:
    file: {path: offers.arrow}
    where: price > 0
    columns: {class: int32, price: int32}
  out:
    file: {path: out.parquet}
from: orders
joins:
  - {inner: offers, on: offers.class = orders.class}
  - {anti: offers, as: free, on: free.class = orders.class + 1}
select: [offers.price]
into: out
