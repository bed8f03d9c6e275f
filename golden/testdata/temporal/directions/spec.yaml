# A table without a key is keyed by the equalities of each join. Joins that equate the same share their key.
# Shows: newJob keysFor*
version: 1
name: example
tables:
  trades:
    file: {path: trades.parquet}
    columns: {symbol: string, at: timestamp}
  quotes:
    file: {path: quotes.parquet}
    time: {column: at}
    columns: {symbol: string, at: timestamp(9), price: float64}
  out:
    file: {path: out.parquet}
from: trades
joins:
  - {left: quotes, as: before, as_of: trades.at, on: before.symbol = trades.symbol, tolerance: 2s}
  - {left: quotes, as: after, as_of: trades.at, on: after.symbol = trades.symbol, direction: forward, strict: true}
  - {left: quotes, as: market, as_of: trades.at, direction: nearest, tolerance: 1500ms}
select: [before.price as before, after.price as after, market.price as market]
into: out
