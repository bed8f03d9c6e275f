# A key of two parts: one ignores case, and the other matches NULL. Each side has a guard.
# Shows: keys*
version: 1
name: example
tables:
  orders:
    file: {path: orders.parquet}
    columns: {zone: string, class: int8, urgent: bool not null}
  offers:
    file: {path: offers.parquet}
    columns: {zone: string collate nocase, class: int32, active: bool}
  out:
    file: {path: out.parquet}
from: orders
joins:
  - semi: offers
    on: offers.zone = orders.zone and offers.class is not distinct from orders.class and not urgent and active
select: [orders.zone]
into: out
