# The time is a value of the stream's side of a join. In a job that does not end it skips nothing.
# Shows: newJob worker passing boundsOfT
version: 1
name: example
tables:
  s:
    file: {path: inbox/, format: parquet, follow: true}
    columns: {sku: int32, day: date}
  t:
    file: {path: offers.csv}
    columns: {sku: int32, until: timestamptz not null}
  out:
    file: {path: out/, format: parquet}
from: s
joins:
  - {semi: t, on: t.sku = s.sku and t.until > now()}
where: s.day <= current_date
select: [s.sku]
into: out
