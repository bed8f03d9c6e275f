# The user's functions, which return a value, an error too, or a bool too. One is never called.
# Shows: functions.gen.go
version: 1
name: example
functions: {number: strconv.Atoi, env: os.LookupEnv, since: time.Since, unused: strings.ToTitle}
tables:
  s:
    file: {path: s.parquet}
    columns: {name: string, at: date}
  out:
    file: {path: out.parquet}
from: s
select: [number(name) as n, env(name) as home, since(at) as age]
into: out
