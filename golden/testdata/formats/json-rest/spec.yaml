# The fields that are not listed are put back in the object that is written.
# Shows: outTable encode
version: 1
name: example
tables:
  s:
    file: {path: s.jsonl}
    columns:
      name: {type: string, field: [user, name]}
      more: {type: json, rest: true}
  out:
    file: {path: out.jsonl}
from: s
into: out
