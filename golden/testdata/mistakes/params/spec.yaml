# Parameters that are declared or used wrongly.
version: 1
name: example
params:
  day: {type: date, default: soon}
  skus: {type: list<int32>, default: [1, x]}
  first-day: date
  host: {default: db}
  part: string
  server: string
  note: {type: string, default: null}
  codes: list<string>
tables:
  s:
    postgres: {url: "postgres://${server}/shop", table: orders}
    columns: {at: timestamp, day: date}
  out:
    file: {path: out.parquet}
from: s
where: day = $dya and day = $part
select:
  - date_part($part, at::time) as a
  - now(1) as b
  - "'${day}' as c"
  - $part in ($codes) as d
  - cast($part as json).os as e
  - "'${file:day.txt}' as f"
  - ${file:day.txt} as g
  - regexp_matches('a', 'a', $part) as h
into: out
