# Casts to and from text and floats.
# Shows: select[A-Z]*
version: 1
name: example
tables:
  s:
    file: {path: s.parquet}
    columns: {word: string not null, f: float64 not null, price: "decimal(9,2) not null", at: timestamptz not null}
  out:
    file: {path: out.parquet}
from: s
select:
  - cast(word as decimal(9,2)) as parsed
  - cast(word as timestamp) as moment
  - cast(f as decimal(9,2)) as rounded
  - cast(price as int) + cast(price as double) as number
  - concat(price, at) as printed
into: out
