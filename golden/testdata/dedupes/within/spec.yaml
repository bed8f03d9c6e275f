# A dedupe has a stage, and with within the stream's time is read before the joins. No later condition prunes the stream.
# Shows: newJob keysOfDedupe1
version: 1
name: once
tables:
  events:
    file: {path: events.parquet}
    time: {column: at}
    columns: {id: int64 not null, device: string, kind: string, at: timestamptz}
  out:
    file: {path: out.csv}
from: events
joins:
  - {dedupe: [events.id, lower(events.device)], within: 24h}
where: events.kind = 'click'
select: [events.id]
into: out
