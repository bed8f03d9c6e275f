# Extraction from JSON, and a cast that reads it as a file's decoder would.
# Shows: select[A-Z]*
version: 1
name: example
tables:
  s:
    file: {path: s.parquet}
    columns: {doc: json}
  out:
    file: {path: out.parquet}
from: s
select:
  - doc ->> '$.user.name' as name
  - cast(doc -> 'age' as int32) as age
into: out
