# Shows: api.gen.go newJob planesTable Input
version: 1
name: large
description: |
  Lists the large planes.

  It runs each night.
x-columns: &columns
  tailnum: string
  seats: {type: int32, description: Seats in the cabin}
tables:
  planes: {description: The register of aircraft, file: {path: planes.csv}, columns: *columns}
  out: {file: {path: out.csv}}
from: planes
where: seats > 100
into: out
