# Each order with its line items looked up, and what it came to.
version: 1
name: baskets

tables:
  orders:
    file: {path: specs/baskets/orders.jsonl}
    columns:
      id: int64 not null
      items: list<struct<sku string, qty int32>>
  products:
    file: {path: specs/baskets/products.csv}
    key: [sku]
    columns: {sku: string not null, title: string not null, price: "decimal(9,2) not null"}
  priced:
    file: {path: "-", format: json}

from: orders
joins:
  - collect: lines
    joins:
      - {unnest: orders.items, as: item, position: n}
      - {left: products, on: products.sku = item.sku}
    where: item.qty > 0
    select:
      - sum(item.qty * products.price) as total
      - list(struct_pack(title := products.title, qty := item.qty)) as items
      - list(n) filter (where products.sku is null) as unknown
select: [orders.id, lines.*]
into: priced

tests:
  a line that is not in the catalogue is listed, and adds nothing:
    given:
      orders: [{id: 1, items: [{sku: TEA, qty: 2}, {sku: GONE, qty: 1}]}]
      products: [{sku: TEA, title: Tea, price: 7.40}]
    expect: [{id: 1, total: 14.80, unknown: [2]}]
  an order without lines is kept:
    given:
      orders: [{id: 1, items: []}, {id: 2}, {id: 3, items: [{sku: TEA, qty: 0}]}]
      products: []
    expect: [{id: 1, total: null}, {id: 2, total: null}, {id: 3, total: null}]
