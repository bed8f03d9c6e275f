version: 1
name: wrong
tables:
  orders:
    file: {path: orders.csv}
    columns: {id: int64, qty: int32}
  small: {file: {path: small.csv}}
  large: {file: {path: large.csv}}
from: orders
into: [small, {table: large, select: [id]}]
tests:
  one list:
    given: {orders: [{id: 1}]}
    expect: [{id: 1}]
  wrong names:
    given: {small: [{id: 1}]}
    expect: {smal: [{id: 1}], large: [{qty: 1}]}
