# A where, with a list of constants and a division that an earlier part protects.
# Shows: passing*
version: 1
name: example
tables:
  s:
    file: {path: s.parquet}
    columns: {a: int32, b: int64 not null}
  out:
    file: {path: out.parquet}
from: s
where: a in (1, 2, 3) or b <> 0 and a / b > 0.5
into: out
