# A zone and a layout are compiled once.
# Shows: select[A-Z]*
version: 1
name: example
tables:
  s:
    file: {path: s.parquet}
    columns: {seen: timestamptz, word: string not null}
  out:
    file: {path: out.parquet}
from: s
select:
  - strftime(seen at time zone 'Asia/Tokyo', '%H:%M') as clock
  - strptime(word, '%d/%m/%Y') as day
into: out
