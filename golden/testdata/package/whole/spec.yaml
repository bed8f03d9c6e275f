# A whole package. The other cases leave out what they have in common with this one.
# Shows: *.go
version: 1
name: example
tables:
  orders:
    file: {path: orders.csv}
    columns: {id: int64 not null, comment: string}
  out:
    file: {path: out.csv}
from: orders
select: [id]
into: out
