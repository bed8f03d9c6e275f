# An update of every row. There is no joiner.
# Shows: api.gen.go newJob
version: 1
name: example
tables:
  t:
    file: {path: t.arrow}
    columns: {n: int64}
update: {table: t, set: {n: n + 1}}
