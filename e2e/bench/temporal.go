package main

import (
	"fmt"
	"strings"
)

const temporalSpec = `{version: 1, name: convert, from: orders, into: out,
  joins: [{left: rates, as_of: orders.ts, on: rates.symbol = orders.symbol}],
  select: [orders.*, rates.rate, orders.amount * rates.rate as converted], tables: {
  orders: {file: {path: "${OUT}/orders.parquet"}, time: {column: ts, lateness: 5s},
    columns: {id: int64, symbol: string, ts: timestamp, amount: float64}},
  rates: {file: {path: "${OUT}/rates.parquet"}, key: [symbol], time: {column: ts, lateness: 0s},
    columns: {symbol: string, ts: timestamp, rate: float64}},
  out: {file: {path: "${OUT}/out.parquet"}}}}`

// temporalJoin converts orders that are up to five seconds out of order at the rate of their time.
// If allWait is set, they are long and none is due before the end, so that the state is over ten times --memory.
func temporalJoin(allWait bool) workload {
	return func(b *bench) (*contest, error) {
		spec, note, flags := temporalSpec, "", []string{}
		if allWait {
			spec = strings.Replace(spec, "amount: float64}", "amount: float64, note: string}", 1)
			note = ", repeat(md5(i::varchar), 7) as note"
			flags = []string{"--orders.time.lateness", "1000h", "--memory", "256MiB"}
		}
		_, err := b.duck(fmt.Sprintf(`create macro pick(i, salt, n)
			as (hash(i::varchar || '/' || salt || '/0') %% n)::bigint;
			copy (select i as id, 'SYM' || pick(i, 1, 10000) as symbol,
			timestamp '2026-01-01' + to_milliseconds(i * 3 - pick(i, 2, 5000)) as ts,
				pick(i, 3, 50000) / 100 as amount %[4]s from range(%[2]d) t(i)) to '%[1]s/orders.parquet';
			copy (select 'SYM' || pick(i, 6, 10000) as symbol, timestamp '2026-01-01' + to_milliseconds(i * 30) as ts,
			pick(i, 7, 1000000) / 10000 as rate
				from range(%[3]d) t(i)) to '%[1]s/rates.parquet'`, b.out, b.scaled(10_000_000),
			b.scaled(1_000_000), note))
		if err != nil {
			return nil, err
		}
		job, err := b.build(spec)
		query := fmt.Sprintf(`select o.*, r.rate, o.amount * r.rate as converted from '%s/orders.parquet' o
			asof left join '%[1]s/rates.parquet' r on r.symbol = o.symbol and r.ts <= o.ts`, b.out)
		return b.parquetContest(append(job, flags...), query, "temporal"), err
	}
}
