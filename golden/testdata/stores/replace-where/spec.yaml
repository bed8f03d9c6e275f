# Shows: replace.gen.go newJob
version: 1
name: daily
params: {day: date}
tables:
  sales:
    file: {path: sales.csv}
    columns: {id: int64, day: date, region: string}
  lake:
    file: {path: lake/, format: parquet, write: overwrite}
    layout: {partition_by: [day]}
    replace_where: day = $day
  report:
    postgres: {url: "${URL}", table: report, write: overwrite}
    replace_where: day = $day and lower(region) = 'north'
from: sales
into:
  - {table: lake}
  - {table: report, where: lower(region) = 'north'}
