# A server gets a parameter as a bound value, in a scan and in a lookup. It orders strings otherwise, so it gets no range of them.
# Shows: newJob boundTo*
version: 1
name: example
params: {day: date, region: string}
tables:
  s:
    postgres: {url: "${URL}", table: orders}
    columns: {sku: int32, placed: timestamptz}
  t:
    mysql: {url: "${OTHER}", table: prices}
    columns: {sku: int32, region: string, city: string}
  out:
    file: {path: out.parquet}
from: s
joins:
  - {inner: t, on: t.sku = s.sku and t.region = $region and t.city > $region}
where: s.placed >= $day and s.placed < $day + 1
select: [s.sku, t.city]
into: out
