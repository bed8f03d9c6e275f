# Parts of tables that have no effect.
version: 1
name: example
tables:
  s:
    file: {path: "-", format: csv, follow: true}
    key: [id]
    columns: {id: int64, token: uuid}
  spare:
    file: {path: spare.csv}
  out:
    file: {path: out.parquet}
    layout: {max_file_bytes: 1GiB}
    columns: {id: {type: int64, default: 0}, token: uuid}
from: s
into: out
