version: 1
name: once
tables:
  events:
    kafka: {brokers: "a:9092", topic: events}
    columns: {id: int64, tags: list<string>, body: json}
  out:
    file: {path: out/, format: json}
from: events
joins:
  - {dedupe: [events.id]}
  - {dedupe: [events.id], within: 24h}
  - {dedupe: [], within: 1w}
  - {dedupe: [events.idd, events.id, id, "null"], within: "${WITHIN}"}
  - {dedupe: [events.body, events.tags], within: -1s, as: first}
  - collect: own
    joins:
      - {unnest: events.tags, as: tag}
      - {dedupe: [tag], within: 1h}
    select: [count(*) as n]
select: [events.id]
into: out
