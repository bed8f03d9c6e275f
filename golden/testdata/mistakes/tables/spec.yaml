version: 1
name: mistakes-tables
tables:
  orders:
    file: {path: orders.csv, seperator: ";", header: maybe}
    kye: [id]
    columns:
      id: itn64 not null
      price: decimal(40,2)
      ratio: float
      sold: {type: date, format: "%Q"}
      seen: {type: timestamp, zone: Europe/Paris}
      n: int32 collate nocase
      id: int64
  items:
    file: {path: items.dat}
    key: [code, tags]
    columns: {sku: string, price: decimal(9,2), tags: list<string>}
  remote:
    file: {path: "s3://bucket/x.csv"}
    duplicates: last
    columns: {n: int32}
  out:
    file: {path: out.parquet, compression: zstd}
    columns: {n: bool, extra: string}
from: orders
select: [orders.sold as n, orders.sold]
into: out
