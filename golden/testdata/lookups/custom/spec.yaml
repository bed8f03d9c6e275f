# A store that the user's program serves.
# Shows: Options Members* membersRowCodec
version: 1
name: example
tables:
  orders:
    file: {path: orders.parquet}
    columns: {buyer: int64}
  members:
    custom: {}
    columns: {id: int64, tags: "map<string, list<struct<a ip>>>", rank: {type: int8, default: 0}}
  out:
    file: {path: out.parquet}
from: orders
joins:
  - {left: members, on: members.id = orders.buyer}
select: [members.tags, members.rank]
into: out
