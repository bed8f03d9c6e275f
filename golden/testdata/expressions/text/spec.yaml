# A pattern is compiled once, and the arguments that a call leaves out have names.
# Shows: select[A-Z]*
version: 1
name: example
tables:
  s:
    file: {path: s.parquet}
    columns: {word: string not null}
  out:
    file: {path: out.parquet}
from: s
select:
  - regexp_extract(word, '\d+') as digits
  - regexp_replace(word, ' +', ' ', 'g') as tidy
  - substr(word, 2) as rest
into: out
