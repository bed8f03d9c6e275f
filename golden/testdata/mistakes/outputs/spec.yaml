version: 1
name: wrong
tables:
  orders:
    file: {path: orders.csv}
    columns: {id: int64, qty: int32}
  small: {file: {path: small.csv}}
  large: {file: {path: large.csv}}
  rest: {file: {path: rest.csv}}
from: orders
select: [id]
into:
  - {table: small, where: qty, select: [id, qtty]}
  - {table: small, select: [id]}
  - {table: larg, select: []}
  - {table: orders, select: [id]}
  - {table: rest, when: qty > 1, select: [id]}
  - {where: qty > 1, select: [id]}
