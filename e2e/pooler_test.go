package e2e

import (
	"testing"

	"github.com/lookupgen/lookupgen/e2e/servers"
)

func init() {
	const (
		columns = "columns: {id: int32, span: duration, at: timestamptz(3), ratio: float64}"
		table   = "t: {postgres: {url: '${URL}', table: pooled}, key: [id], " + columns + "}"
		input   = ", s: {file: {path: in.csv}, " + columns + "}"
		output  = ", o: {file: {path: '-', format: csv, header: false}}"
	)
	for name, rest := range map[string]string{
		"write":  input + "}, from: s, into: t",
		"update": input + "}, from: s, update: {table: t, on: t.id = s.id, set: {span: t.span + s.span}}",
		"find":   input + output + "}, from: s, joins: [{inner: t, on: t.at = s.at}], select: [t.*], into: o",
		"scan":   output + "}, from: t, into: o",
	} {
		addSpec("pooled/"+name, "{version: 1, name: pooled, tables: {"+table+rest+"}")
	}
}

// sessionState is all that a client could leave in a session.
const sessionState = `select name || '=' || setting from pg_settings where name <> 'application_name'
	union all select 'lock ' || objid from pg_locks where locktype = 'advisory' and pid = pg_backend_pid()
	union all select 'statement ' || name from pg_prepared_statements
	union all select 'table ' || relname from pg_class where relnamespace = pg_my_temp_schema()
	union all select 'session ' || pg_backend_pid()`

func TestAJobIsRightThroughAPoolerAndLeavesNothingInItsSession(t *testing.T) {
	pooler, err := servers.NewPooler(server(t, "postgres"), 1)
	if pooler != nil {
		defer func() { must(t, pooler.Remove()) }()
	}
	must(t, err)
	c, dir := newPostgresClient(t, pooler), t.TempDir()
	// Another application has left settings of its own in the one session.
	c.run("drop table if exists pooled; set intervalstyle = 'sql_standard'; set extra_float_digits = -5")
	before := c.values(sessionState)

	writeFile(t, dir, "in.csv", "id,span,at,ratio\n1,-36:00:00,2026-03-04T05:06:07.5Z,0.1234567890123\n")
	run := func(job string, flags ...string) string {
		t.Helper()
		printed := runJob(t, dir, "pooled/"+job,
			append(flags, "--t.url", pooler.URL+"&timezone=Asia/Tokyo&datestyle=German")...)
		if after := c.values(sessionState); after != before {
			t.Fatalf("%s %q changed the session from\n%s\nto\n%s", job, flags, before, after)
		}
		return printed
	}
	run("write", "--t.write", "create")
	run("write", "--t.write", "overwrite")
	run("write", "--t.write", "upsert", "--checkpoint", "state")
	run("update")
	c.expect("select count(*) from pooled where span = '-72 hours' and at = '2026-03-04 05:06:07.5+00' and ratio = "+
		"0.1234567890123", "1")
	for _, job := range []string{"find", "scan"} {
		if got, want := run(job), "1,-72:00:00,2026-03-04T05:06:07.5Z,0.1234567890123\n"; got != want {
			t.Errorf("%s gave %q, not %q", job, got, want)
		}
	}
}
