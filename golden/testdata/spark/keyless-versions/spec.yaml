# A DataFrame of versions without a key is grouped by the columns that every join equates.
# For: spark
version: 1
name: example
tables:
  trades:
    file: {path: trades.parquet}
    columns: {symbol: string, venue: string, at: timestamp}
  quotes:
    file: {path: quotes.parquet}
    time: {column: at}
    columns: {symbol: string, venue: string, at: timestamp, price: float64}
  out:
    file: {path: out.parquet}
from: trades
joins:
  - {left: quotes, as: here, as_of: trades.at, on: here.venue = trades.venue and here.symbol = trades.symbol}
  - {left: quotes, as: anywhere, as_of: trades.at, on: anywhere.symbol = trades.symbol, direction: nearest}
select: [here.price as here, anywhere.price as anywhere]
into: out
