# The key of a row in a partitioned Iceberg table has only its sort keys.
# Shows: keys.gen.go
version: 1
name: example
tables:
  s:
    file: {path: s.parquet}
    columns: {id: int64 not null, sku: string}
  out:
    iceberg: {url: warehouse, schema: shop, table: orders}
    layout: {partition_by: [sku], sort_by: [id]}
from: s
into: out
