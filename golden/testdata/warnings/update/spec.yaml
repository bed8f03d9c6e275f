# An update keeps the layout that its table has.
version: 1
name: example
tables:
  t:
    file: {path: t/, format: parquet}
    layout: {sort_by: [n]}
    columns: {n: int64}
update: {table: t, set: {n: n + 1}}
