version: 1
name: mistakes
tables:
  s:
    file: {path: s.csv}
    columns: {id: int64, day: date}
    replace_where: id > 0
  single:
    file: {path: out.parquet, write: overwrite}
    replace_where: id > 0
  appended:
    postgres: {url: "${URL}", table: t}
    replace_where: id > 0
  keyed:
    pebble: {path: keyed, write: overwrite}
    key: [id]
    replace_where: id > 0
  topic:
    kafka: {brokers: localhost, topic: t, format: json}
    replace_where: id > 0
from: s
into: [{table: single}, {table: appended}, {table: keyed}, {table: topic}]
