# Joins that no index serves.
version: 1
name: example
tables:
  orders:
    file: {path: orders.parquet}
    columns: {note: string, n: int64}
  words:
    file: {path: words.parquet}
    columns: {word: string, n: int64}
  out:
    file: {path: out.parquet}
from: orders
joins:
  - {semi: words, on: "contains(orders.note, words.word)"}
  - {left: words, as: nearest, on: nearest.word = orders.note, first_by: [abs(nearest.n - orders.n)]}
select: [nearest.n]
into: out
