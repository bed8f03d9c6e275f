# Rows wait longer by the greatest tolerance of the joins that look ahead.
# Shows: newJob
version: 1
name: example
tables:
  trades:
    file: {path: trades.csv}
    time: {column: at, lateness: 1s}
    columns: {symbol: string, at: timestamp}
  quotes:
    file: {path: quotes.csv}
    time: {column: at, lateness: 0s}
    columns: {symbol: string, at: timestamp, price: float64}
  out:
    file: {path: out.parquet}
from: trades
joins:
  - {left: quotes, as: before, as_of: trades.at, on: before.symbol = trades.symbol, tolerance: 1h}
  - {left: quotes, as: market, as_of: trades.at, direction: nearest, tolerance: 2m}
select: [before.price as before, market.price as market]
into: out
