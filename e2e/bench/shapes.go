package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
)

// shape is a join of another form than the clicks', so that speed is not of one schema alone.
type shape struct {
	// name is that of its query in in_polars.py.
	name string
	// inputs are queries, by the name of the file that each makes. ROWS is the length of the clicks, and KEYS the
	// length of the users.
	inputs map[string]string
	// spec lacks the table out, and query is DuckDB's. In both, and in inputs, @ is the folder of the data.
	spec, query string
	output      string
}

func (s shape) prepare(b *bench) (*contest, error) {
	expand := strings.NewReplacer("@", b.data, "ROWS", fmt.Sprint(b.scaled(10_000_000)), "KEYS",
		fmt.Sprint(b.scaled(1_000_000))).Replace
	for name, query := range s.inputs {
		if err := b.makeInput(name, expand(query), ""); err != nil {
			return nil, err
		}
	}
	extension := cmp.Or(s.output, "parquet")
	job, err := b.build(fmt.Sprintf(
		"version: 1\nname: shape\ninto: out\ntables:\n  out: {file: {path: \"${OUT}/out.%s\"}}%s", extension,
		strings.ReplaceAll(s.spec, "@", "${DATA}")))
	return &contest{
		ours: job, limit: b.timeFiles, peers: []peer{
			b.duckDB(fmt.Sprintf("%s copy (%s) to '%s/peer.%s'", duckSettings, expand(s.query), b.out, extension)),
			b.polars(s.name),
		},
		check: func() error { return b.sameAsPeers("out."+extension, "."+extension) },
	}, err
}

const clicksTable = `
  c: {file: {path: "@/clicks.parquet"}, columns: {ts: timestamp, user_id: int64, session: string, url: string,
    amount: float64, qty: int32}}`

const usersTable = `
  u: {file: {path: "@/users.parquet"}, key: [id],
    columns: {id: int64, name: string, country: string, tier: string, score: float64}}`

var stringKey = shape{
	name: "string-key",
	inputs: map[string]string{
		"logins.parquet": "select i as n, md5(pick(i, 1, KEYS * 11 // 10)::varchar)[:12] || '.example' as host " +
			"from range(ROWS) t(i)",
		"accounts.parquet": "select md5(i::varchar)[:12] || '.example' as host, i as account, 'plan-' || pick(i, 2, " +
			"9) as plan from range(KEYS) t(i)",
	},
	spec: `
  l: {file: {path: "@/logins.parquet"}, columns: {n: int64, host: string}}
  a: {file: {path: "@/accounts.parquet"}, key: [host], columns: {host: string, account: int64, plan: string}}
from: l
joins: [{left: a, on: a.host = l.host}]
select: [l.*, a.account, a.plan]`,
	query: "select l.*, a.account, a.plan from '@/logins.parquet' l left join '@/accounts.parquet' a on a.host " +
		"= l.host",
}

var compositeKey = shape{
	name: "composite-key",
	inputs: map[string]string{
		"sales.parquet": "select i as n, pick(i, 1, KEYS // 900) as shop, 'sku-' || pick(i, 2, 100) as sku, " +
			"date '2026-01-01' + pick(i, 3, 10)::int as day from range(ROWS) t(i)",
		"prices.parquet": `select i // 1000 as shop, 'sku-' || i % 100 as sku,
			date '2026-01-01' + (i // 100 % 10)::int as day, pick(i, 4, 10000) / 100 as price
			from range(KEYS) t(i)`,
	},
	spec: `
  s: {file: {path: "@/sales.parquet"}, columns: {n: int64, shop: int64, sku: string, day: date}}
  p: {file: {path: "@/prices.parquet"}, key: [shop, sku, day],
    columns: {shop: int64, sku: string, day: date, price: float64}}
from: s
joins: [{left: p, on: p.shop = s.shop and p.sku = s.sku and p.day = s.day}]
select: [s.*, p.price]`,
	query: "select s.*, p.price from '@/sales.parquet' s left join '@/prices.parquet' p using (shop, sku, day)",
}

var fiveJoins = shape{
	name: "five-joins",
	inputs: map[string]string{
		"countries.parquet": "select 'country-' || i as country, i % 20 as region from range(200) t(i)",
		"regions.parquet":   "select i as region, 'region-' || i as title from range(20) t(i)",
		"pages.parquet":     "select '/shop/item/' || i as url, pick(i, 1, 300) as brand from range(5000) t(i)",
		"brands.parquet":    "select i as brand, 'maker-' || i as maker from range(300) t(i)",
	},
	spec: clicksTable + usersTable + `
  n: {file: {path: "@/countries.parquet"}, key: [country], columns: {country: string, region: int64}}
  r: {file: {path: "@/regions.parquet"}, key: [region], columns: {region: int64, title: string}}
  p: {file: {path: "@/pages.parquet"}, key: [url], columns: {url: string, brand: int64}}
  b: {file: {path: "@/brands.parquet"}, key: [brand], columns: {brand: int64, maker: string}}
from: c
joins:
  - {left: u, on: u.id = c.user_id}
  - {left: n, on: n.country = u.country}
  - {left: r, on: r.region = n.region}
  - {left: p, on: p.url = c.url}
  - {left: b, on: b.brand = p.brand}
select: [c.ts, c.amount, u.tier, r.title, b.maker]`,
	query: `select c.ts, c.amount, u.tier, r.title, b.maker from '@/clicks.parquet' c
		left join '@/users.parquet' u on u.id = c.user_id
		left join '@/countries.parquet' n using (country) left join '@/regions.parquet' r using (region)
		left join '@/pages.parquet' p using (url) left join '@/brands.parquet' b using (brand)`,
}

func hundredColumns() shape {
	values, columns := []string{"pick(i, 0, KEYS) * 7 as user_id"}, []string{"user_id: int64"}
	for n := 1; n < 100; n++ {
		kind := [][2]string{
			{"pick(i, %d, 1000000) / 100", "float64"}, {"pick(i, %d, 100000)", "int64"},
			{"'label-' || pick(i, %d, 300)", "string"},
		}[n%3]
		values, columns = append(values, fmt.Sprintf(kind[0]+" as c%[1]d", n)), append(columns,
			fmt.Sprintf("c%d: %s", n, kind[1]))
	}
	return shape{
		name:   "100-columns",
		inputs: map[string]string{"hundred.parquet": "select " + strings.Join(values, ", ") + " from range(KEYS) t(i)"},
		spec: usersTable + `
  w: {file: {path: "@/hundred.parquet"}, columns: {` + strings.Join(columns, ", ") + `}}
from: w
joins: [{left: u, on: u.id = w.user_id}]
select: [w.*, u.name]`,
		query: "select w.*, u.name from '@/hundred.parquet' w left join '@/users.parquet' u on u.id = w.user_id",
	}
}

var nestedJSON = shape{
	name: "nested-json",
	inputs: map[string]string{"baskets.ndjson": `select i as n,
		{id: pick(i, 1, KEYS) * 7, city: 'city-' || pick(i, 2, 500)} as buyer,
		list_transform(range(1 + pick(i, 3, 4)), lambda k: {sku: 'sku-' || pick(i + k, 4, 9000), qty: k + 1}) as items
			from range(ROWS // 2) t(i)`},
	spec: usersTable + `
  s: {file: {path: "@/baskets.ndjson"}, columns: {n: int64, buyer: "struct<id int64, city string>",
    items: "list<struct<sku string, qty int64>>"}}
from: s
joins: [{left: u, on: u.id = s.buyer.id}]
select: [s.*, u.tier]`,
	query: `select s.*, u.tier from read_ndjson('@/baskets.ndjson',
		columns = {n: 'bigint', buyer: 'struct(id bigint, city varchar)', items: 'struct(sku varchar, qty bigint)[]'}) s
		left join '@/users.parquet' u on u.id = s.buyer.id`,
}

var collect = shape{
	name: "collect",
	inputs: map[string]string{"carts.ndjson": `select i as n, list_transform(range(1 + pick(i, 1, 9)),
		lambda k: {seller: pick(i * 9 + k, 2, KEYS * 11 // 10) * 7, qty: 1 + pick(i * 9 + k, 3, 9)}) as items
		from range(ROWS // 5) t(i)`},
	spec: usersTable + `
  s: {file: {path: "@/carts.ndjson"}, columns: {n: int64, items: "list<struct<seller int64, qty int32>>"}}
from: s
joins:
  - collect: lines
    joins: [{unnest: s.items, as: item}, {left: u, on: u.id = item.seller}]
    select: [sum(item.qty) as qty, max(u.score) as best, count(u.tier) as known]
select: [s.n, lines.*]`,
	query: `select n, sum(qty)::bigint as qty, max(u.score) as best, count(u.tier) as known
		from (select n, unnest(items, recursive := true) from read_ndjson('@/carts.ndjson',
			columns = {n: 'bigint', items: 'struct(seller bigint, qty integer)[]'})) item
		left join '@/users.parquet' u on u.id = item.seller group by n`,
}

var toJSON = shape{
	name:   "to-json",
	output: "ndjson",
	spec: clicksTable + usersTable + `
from: c
joins: [{left: u, on: u.id = c.user_id}]
select: [c.user_id, c.session, c.url, c.amount, u.name, u.country]`,
	query: "select c.user_id, c.session, c.url, c.amount, u.name, u.country from '@/clicks.parquet' c left join " +
		"'@/users.parquet' u on u.id = c.user_id",
}

// flights joins thirty copies of the nycflights13 data, whose folder the user gives.
func flights(b *bench) (*contest, error) {
	if b.flights == "" {
		return nil, nil //nolint:nilnil // it is skipped
	}
	from := func(name string) string {
		return fmt.Sprintf("read_csv('%s', nullstr = 'NA')", filepath.Join(b.flights, name))
	}
	return shape{
		name: "flights",
		inputs: map[string]string{
			"flights.csv": "select year, month, day, dep_delay, arr_delay, carrier, flight, tailnum, origin, " +
				"dest, distance from " + from("flights.csv.gz") + ", range(30)",
			"airlines.parquet": "from " + from("airlines.csv"), "planes.parquet": "from " + from("planes.csv"),
			"airports.parquet": "from " + from("airports.csv"),
		},
		spec: `
  f:
    file: {path: "@/flights.csv"}
    columns: {year: int64, month: int64, day: int64, dep_delay: int64, arr_delay: int64, carrier: string, flight: int64,
      tailnum: string, origin: string, dest: string, distance: int64}
  l: {file: {path: "@/airlines.parquet"}, key: [carrier], columns: {carrier: string, name: string}}
  p: {file: {path: "@/planes.parquet"}, key: [tailnum], columns: {tailnum: string, model: string, seats: int64}}
  a: {file: {path: "@/airports.parquet"}, key: [faa], columns: {faa: string, name: string}}
from: f
joins: [{left: l, on: l.carrier = f.carrier}, {left: p, on: p.tailnum = f.tailnum}, {left: a, on: a.faa = f.dest}]
select: [f.*, l.name as airline, p.model, p.seats, a.name as airport]`,
		query: `select f.*, l.name as airline, p.model, p.seats, a.name as airport from '@/flights.csv' f
			left join '@/airlines.parquet' l using (carrier)
			left join '@/planes.parquet' p using (tailnum) left join '@/airports.parquet' a on a.faa = f.dest`,
	}.prepare(b)
}
