# An Iceberg table makes its own partitions, so they have no folders and no generated key.
# Shows: outTable newJob
version: 1
name: example
tables:
  s:
    iceberg: {catalog: rest, url: "${CATALOG}", schema: shop, table: orders}
    columns: {id: int64 not null, sku: string}
  out:
    iceberg: {url: warehouse, schema: shop, table: large, write: append}
    layout: {partition_by: [sku]}
from: s
where: id > 1000
into: out
