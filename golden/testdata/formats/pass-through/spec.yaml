# A written column that is the stream's own names it, so that a sink of the same format may copy it as it is stored.
# Shows: outTable
version: 1
name: passing
tables:
  clicks:
    file: {path: clicks.parquet}
    columns: {user: int64, url: string, amount: float64}
  users:
    file: {path: users.csv}
    columns: {id: int64, name: string}
  out:
    file: {path: out.parquet}
from: clicks
joins: [{left: users, on: users.id = clicks.user}]
select: [clicks.url as page, users.name, clicks.amount * 2 as doubled]
into: out
