# A dead letter has the reject as its value, and the key and the headers of the message that was rejected.
# Shows: deadTable
version: 1
name: orders
tables:
  orders: {kafka: {brokers: "${BROKERS}", topic: orders, group: enrich}, columns: {id: int64 not null}}
  out: {kafka: {brokers: "${BROKERS}", topic: enriched}}
  dead: {kafka: {brokers: "${BROKERS}", topic: dead}}
from: orders
into: out
rejects: {into: dead}
