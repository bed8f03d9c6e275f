# For each login, what was known of its user at that moment: a training set with no leak from the future.
version: 1
name: features

tables:
  logins:
    file: {path: specs/features/logins.csv}
    columns: {id: int64 not null, user: int32 not null, seen: timestamp not null, fraud: bool}
  plans:
    file: {path: specs/features/plans.csv}
    key: [user]
    time: {column: since}
    columns: {user: int32 not null, since: timestamp not null, plan: string}
  payments:
    file: {path: specs/features/payments.csv}
    columns: {user: int32 not null, paid: timestamp not null, shop: string, amount: "decimal(9,2)"}
  training:
    file: {path: "-", format: csv}

from: logins
joins:
  - {left: plans, as_of: logins.seen, on: plans.user = logins.user}
  - collect: month
    joins:
      - inner: payments
        on: >
          payments.user = logins.user
          and payments.paid >= logins.seen - interval '30 days' and payments.paid < logins.seen
    select:
      - count(*) as payments
      - coalesce(sum(amount), 0) as spent
      - coalesce(sum(amount) filter (where paid >= seen - interval '1 day'), 0) as spent_today
      - count(distinct shop) as shops
      - arg_max(shop, paid) as last_shop
select: [logins.id, plans.plan, month.*, logins.fraud]
into: training

tests:
  the window has its start, and not the moment itself:
    given:
      logins: [{id: 1, user: 7, seen: 2026-05-01 12:00}]
      plans: [{user: 7, since: 2026-01-01 00:00, plan: free}, {user: 7, since: 2026-05-02 00:00, plan: pro}]
      payments:
        - {user: 7, paid: 2026-04-01 11:59, shop: a, amount: 1}
        - {user: 7, paid: 2026-04-01 12:00, shop: b, amount: 10}
        - {user: 7, paid: 2026-05-01 11:00, shop: c, amount: 100}
        - {user: 7, paid: 2026-05-01 12:00, shop: d, amount: 1000}
        - {user: 8, paid: 2026-05-01 11:30, shop: e, amount: 10000}
    expect: [{plan: free, payments: 2, spent: 110, spent_today: 100, shops: 2, last_shop: c}]
  a user without a history has zeros:
    given:
      logins: [{id: 1, user: 7, seen: 2026-05-01 12:00}]
      plans: []
      payments: []
    expect: [{plan: null, payments: 0, spent: 0, shops: 0, last_shop: null}]
