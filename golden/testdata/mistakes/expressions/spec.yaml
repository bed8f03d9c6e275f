version: 1
name: mistakes-expressions
tables:
  orders:
    file: {path: orders.csv}
    columns: {id: int64, sku: string, qty: int32, sold: date}
  items:
    file: {path: items.csv}
    columns: {sku: string, price: float64}
  out:
    file: {path: out.parquet}
from: orders
joins:
  - left: items
    on: items.sku = orders.sk and items.price = orders.sku
  - left: items
    on: true
  - semi: items
    as: known
    on: known.price > 0
  - lefft: items
where: qty
select:
  - items.price * orders.sku
  - rond(qty)
  - sum(qty)
  - items.price * (qty
  - known.price
  - 'manual'
  - sold > '03/04/2026'
  - interval '1 month' as wait
  - regexp_matches(orders.sku, '(')
  - |
    case when qty > 0 then 'some'
         else orders.qyt end as amount
  - orders.id
  - qty as id
into: uot
