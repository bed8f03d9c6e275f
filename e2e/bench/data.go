package main

import (
	"fmt"
	"os"
	"path/filepath"
)

// pickMacro gives a row a number below n that looks random, and is the same in every run.
const pickMacro = `create macro pick(i, salt, n) as (hash(i::varchar || '/' || salt || '/0') % n)::bigint;`

// makeData writes the inputs, unless an earlier run has. The same scale always gives the same rows.
func (b *bench) makeData() error {
	ready := filepath.Join(b.data, "ready")
	if _, err := os.Stat(ready); err == nil {
		return nil
	}
	if err := os.MkdirAll(b.data, 0o777); err != nil {
		return err
	}
	users, clicks := b.scaled(1_000_000), b.scaled(10_000_000)
	// One click in eleven has no user.
	_, err := b.duck(pickMacro + fmt.Sprintf(`
		copy (select i * 7 as id, 'user ' || substr(md5(i::varchar), 1, 8 + pick(i, 1, 8)) as name,
			'country-' || pick(i, 2, 200) as country, ['free', 'plus', 'team', 'enterprise'][1 + pick(i, 3, 4)] as tier,
			pick(i, 4, 100000) / 1000 as score
			from range(%[2]d) t(i) order by pick(i, 5, 1000000007), i) to '%[1]s/users.parquet';
		create table clicks as select timestamp '2026-01-01' + to_milliseconds(i * 3 + pick(i, 1, 3)) as ts,
			pick(i, 2, %[3]d) * 7 as user_id, substr(md5(i::varchar || '/0'), 1, 16) as session,
			'/shop/item/' || pick(i, 3, 5000) as url, pick(i, 4, 50000) / 100 as amount, (1 + pick(i, 5, 9))::int as qty
			from range(%[4]d) t(i);
		copy clicks to '%[1]s/clicks.ndjson';
		copy clicks to '%[1]s/clicks.csv';
		copy clicks to '%[1]s/clicks.parquet'`, b.data, users, users*11/10, clicks))
	if err == nil {
		_, err = b.duck(fmt.Sprintf("from '%s/clicks.parquet'", b.data), "-to-arrow", b.data+"/clicks.arrow")
	}
	if err != nil {
		return err
	}
	return os.WriteFile(ready, nil, 0o666)
}

// makeInput writes the rows of a query to a file of the data, unless that is there.
func (b *bench) makeInput(name, query, options string) error {
	path, unfinished := filepath.Join(b.data, name), filepath.Join(b.data, "unfinished-"+name)
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	if _, err := b.duck(fmt.Sprintf("%s copy (%s) to '%s' %s", pickMacro, query, unfinished, options)); err != nil {
		return err
	}
	return os.Rename(unfinished, path)
}
