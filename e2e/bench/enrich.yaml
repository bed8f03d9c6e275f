version: 1
name: enrich
tables:
  clicks:
    file: {path: "${DATA}/clicks.ndjson"}
    columns: {ts: timestamp, user_id: int64, session: string, url: string, amount: float64, qty: int32}
  users:
    file: {path: "${DATA}/users.parquet"}
    key: [id]
    columns: {id: int64, name: string, country: string, tier: string, score: float64}
  enriched:
    file: {path: "${OUT}/out.parquet"}
from: clicks
joins:
  - left: users
    on: users.id = clicks.user_id
select:
  - clicks.*
  - users.name
  - users.country
  - users.tier
  - clicks.amount * users.score as weighted
into: enriched
