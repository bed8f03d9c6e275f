# Inside a collect a dedupe keeps no keys between rows.
# Shows: newJob
version: 1
name: tagged
tables:
  posts:
    file: {path: posts.jsonl}
    columns: {id: int64, tags: list<string>}
  out:
    file: {path: out.jsonl}
from: posts
joins:
  - collect: own
    joins:
      - {unnest: posts.tags, as: tag}
      - {dedupe: [lower(tag)]}
    select: [list(tag) as tags]
select: [posts.id, own.tags]
into: out
