# An element of a list, an entry of a map, and a struct that select makes.
# Shows: select[A-Z]* appendOutput
version: 1
name: example
tables:
  s:
    file: {path: s.parquet}
    columns: {items: "list<struct<sku string>>", counts: "map<string, int64>"}
  out:
    file: {path: out.parquet}
from: s
select:
  - items[1].sku as first.sku
  - counts['all'] as first.count
into: out
