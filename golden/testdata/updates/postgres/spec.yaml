# The rows that the changes may hit are looked up in the server.
# Shows: joins.gen.go newJob
version: 1
name: example
tables:
  c:
    file: {path: c.parquet}
    columns: {mail: string, n: int32}
  t:
    postgres: {url: "${URL}", table: t}
    key: [id]
    columns: {id: int64, mail: string, n: int64, closed: bool}
from: c
update: {table: t, on: t.mail = c.mail, where: not t.closed, set: {n: t.n + c.n}, on_miss: reject}
