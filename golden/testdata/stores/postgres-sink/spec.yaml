# Columns are converted to the declared types, and a NULL in the key rejects its row.
# Shows: select[A-Z]*
version: 1
name: example
tables:
  s:
    file: {path: s.parquet}
    columns: {id: int64, price: string not null, at: string not null}
  out:
    postgres: {url: "${URL}", table: prices}
    key: [id]
    columns: {id: int64, price: "decimal(9,2)", at: timestamptz}
from: s
into: out
