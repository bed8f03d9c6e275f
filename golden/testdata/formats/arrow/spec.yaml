# Arrow needs no generated decoder, and stores an address as text.
# Shows: newJob
version: 1
name: example
tables:
  s:
    file: {path: s.arrow}
    columns: {address: ip, span: duration}
  out:
    file: {path: out.arrow}
from: s
into: out
