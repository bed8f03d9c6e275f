# Rows that wait leave in the order of their arrival, and a late one is rejected only if it is no repeat.
# Shows: newJob
version: 1
name: priced
tables:
  trades:
    file: {path: trades.csv}
    time: {column: at, lateness: 10s}
    columns: {id: int64, at: timestamptz}
  quotes:
    file: {path: quotes.csv}
    time: {column: at, lateness: 0s}
    columns: {at: timestamptz, price: int32}
  out:
    file: {path: out.csv}
from: trades
joins:
  - {dedupe: [trades.id]}
  - {left: quotes, as_of: trades.at}
  - {dedupe: [quotes.price], within: 1m}
select: [trades.id, quotes.price]
into: out
