# In Spark the stream and the sink are Arrow on the standard streams. No row waits, and a DataFrame may stand
# for the versioned table.
# For: spark
# Shows: newJob
version: 1
name: example
tables:
  payments:
    kafka: {brokers: "${BROKERS}", topic: payments}
    time: {column: at, lateness: 5s}
    columns: {currency: string, at: timestamptz}
  rates:
    file: {path: rates.parquet}
    key: [currency]
    time: {column: since, lateness: 0s}
    columns: {currency: string not null, since: timestamptz, euros: "decimal(9,4)"}
  out:
    file: {path: out.parquet}
from: payments
joins:
  - {left: rates, as_of: payments.at, on: rates.currency = payments.currency}
select: [rates.euros]
into: out
