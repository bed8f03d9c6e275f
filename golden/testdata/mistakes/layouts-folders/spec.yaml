version: 1
name: folders
tables:
  s: {file: {path: s.csv}, columns: {id: int32, tags: "list<string>", city: string}, layout: {sort_by: [id]}}
  out:
    file: {path: out.csv}
    layout: {partition_by: [citi, tags, id, id], sort_by: [tags, s.id], sortby: [id]}
from: s
into: out
