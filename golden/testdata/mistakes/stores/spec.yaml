version: 1
name: mistakes
tables:
  s:
    file: {path: s.csv}
    columns: {id: int64, name: string}
  written:
    postgres: {url: "postgres://me:-secret@localhost/shop", table: a}
    columns: {id: bigserial}
  apart:
    mysql: {url: "${URL}", table: a, password: secret}
    columns: {id: int64}
  dollar:
    redis: {url: "${URL}", key_template: "user:${id}"}
    columns: {id: int64}
  ranged:
    redis: {url: "${URL}", key_template: "user:{id}"}
    columns: {id: int64}
  ordered:
    pebble: {path: ordered}
    key: [id, name]
    columns: {id: int64, name: character varying(9)}
  typed:
    postgres: {url: "${URL}", table: a}
    columns: {id: int unsigned, tags: "text[]", flag: tinyint(1)}
  out:
    file: {path: out.csv}
from: s
joins:
  - {left: written, on: written.id = s.id}
  - {left: apart, on: apart.id = s.id}
  - {left: dollar, on: dollar.id = s.id}
  - {left: ranged, on: ranged.id > s.id}
  - {left: ordered, on: ordered.name = s.name}
select: [s.id]
into: out
