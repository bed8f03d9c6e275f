version: 1
name: plain
tables:
  t: {mysql: {url: "${URL}", table: t}, columns: {a: int32}}
where: a > 0
update: {table: t, on: a = 1, set: {a: 1}}
