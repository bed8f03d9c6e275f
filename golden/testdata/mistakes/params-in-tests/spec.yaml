# A test gives each parameter that an expression needs, and no time that nothing asks for.
version: 1
name: example
params: {day: date, least: int32}
tables:
  s: {file: {path: s.csv}, columns: {day: date, n: int32}}
  out: {file: {path: out.csv}}
from: s
where: day = $day and n >= $least
into: out
tests:
  wrong:
    params: {dya: 2026-04-03, least: 1.5}
    now: 2026-04-03
    given: {}
    expect: []
