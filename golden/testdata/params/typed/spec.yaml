# Parameters are fields of the API and vectors of the job. They prune as constants do, and a pattern is compiled once.
# Shows: params.gen.go prune.gen.go newJob passing
version: 1
name: example
params:
  day: {type: date, description: The day to read}
  pattern: {type: string, default: "^A"}
tables:
  s:
    file: {path: orders/, format: parquet}
    columns: {day: date not null, sku: string}
  out:
    file: {path: "out-${day}.parquet"}
from: s
where: day = $day and regexp_matches(sku, $pattern, 'i')
into: out
