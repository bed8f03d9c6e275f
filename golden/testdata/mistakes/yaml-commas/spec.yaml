{version: 1, name: x, from: s, into: t, select: [coalesce(a, b) as c],
 tables: {s: {file: {path: s.csv}, columns: {a: int32, b: struct<x int32, y int32>}}, t: {file: {path: t.csv}}}}
