# A dataset that is partitioned and sorted.
# Shows: outTable keys.gen.go
version: 1
name: example
tables:
  s:
    file: {path: s.parquet}
    columns: {month: int8 not null, city: string, fare: "decimal(9,2)", at: timestamptz not null}
  out:
    file: {path: sorted/, format: parquet}
    layout: {partition_by: [city, month], sort_by: [fare desc nulls first, hour(at)]}
from: s
into: out
