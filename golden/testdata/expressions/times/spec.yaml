# Timestamps carry no precision at run time, so each helper is told it.
# Shows: select[A-Z]*
version: 1
name: example
tables:
  s:
    file: {path: s.parquet}
    columns: {at: timestamptz not null, fine: timestamptz(9) not null}
  out:
    file: {path: out.parquet}
from: s
select:
  - at + interval '1 month' as renewal
  - date_trunc('hour', at) as slot
  - cast(fine as timestamptz(3)) as coarse
  - at < fine as earlier
into: out
