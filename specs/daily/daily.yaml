# Prices one day's orders, and replaces that day in a dataset. Running a day again gives it once.
version: 1
name: daily

params:
  day: {type: date, description: The day whose orders are priced}
  floor: {type: "decimal(9,2)", default: 0, description: The least total that is kept}

tables:
  orders:
    file: {path: specs/daily/orders/, format: csv}
    columns: {id: int64 not null, day: date not null, sku: string not null, quantity: int32 not null}
  prices:
    file: {path: specs/daily/prices.csv}
    where: $day between first_day and last_day
    key: [sku]
    columns: {sku: string not null, price: "decimal(9,2) not null", first_day: date not null, last_day: date not null}
  totals:
    file: {path: out/totals/, format: csv, write: overwrite}
    layout: {partition_by: [day]}
    replace_where: day = $day

from: orders
joins:
  - inner: prices
    on: prices.sku = orders.sku
where: orders.day = $day and prices.price * orders.quantity >= $floor
select:
  - orders.id
  - prices.price * orders.quantity as total
  - orders.day
into: totals

tests:
  takes that day's orders at that day's price, from the floor up:
    params: {day: "2026-04-03", floor: 10}
    given:
      orders:
        - {id: 1, day: 2026-04-02, sku: tea, quantity: 9}
        - {id: 2, day: 2026-04-03, sku: tea, quantity: 1}
        - {id: 3, day: 2026-04-03, sku: tea, quantity: 2}
      prices:
        - {sku: tea, price: 7.40, first_day: 2026-01-01, last_day: 2026-04-02}
        - {sku: tea, price: 7.90, first_day: 2026-04-03, last_day: infinity}
    expect:
      - {id: 3, total: 15.80}
