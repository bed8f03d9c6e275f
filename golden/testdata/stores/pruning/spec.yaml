# Conditions on a dataset skip its folders, and where they bound a column, its row groups.
# Shows: prune.gen.go
version: 1
name: example
tables:
  s:
    file: {path: trips/, format: parquet}
    columns: {month: int8 not null, fare: "decimal(9,2)"}
  out:
    file: {path: out.parquet}
from: s
where: month % 2 = 0 and fare between 5 and 10
into: out
