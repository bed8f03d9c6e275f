# A struct is built in the output's vector, and a list that another function takes in a scratch vector.
# Shows: select[A-Z]* compute vectors.gen.go
version: 1
name: example
tables:
  s:
    file: {path: s.parquet}
    columns: {id: int64, words: string}
  out:
    file: {path: out.parquet}
from: s
select:
  - struct_pack(id, long := list_filter(string_split(words, ' '), w -> length(w) > 3)) as found
into: out
