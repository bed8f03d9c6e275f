package postgres

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/sqltext"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// describeFollowed gives a setup as JSON. It takes the names of the table and of the publication. It reads the
// publication's catalogs as JSON too, as each version has other columns in them.
const describeFollowed = `select jsonb_build_object(
	'table', c.oid::bigint, 'kind', c.relkind,
	'wal_level', current_setting('wal_level'), 'user', current_user,
	'may_replicate', (select rolreplication or rolsuper or exists (select from pg_roles r
		where r.rolname in ('rds_replication', 'rds_superuser') and pg_has_role(r.oid, 'member'))
		from pg_roles where rolname = current_user),
	'is_standby', exists (
		select from regexp_split_to_table(lower(current_setting('synchronous_standby_names')), '[\s,()"]+') as name
		where name in ('*', nullif(lower(current_setting('application_name')), ''))),
	'hides_rows', row_security_active(c.oid),
	'has_children', exists (select from pg_inherits where inhparent = c.oid),
	'publication', (select to_jsonb(p) - 'pubowner' from pg_publication p where pubname = n.publication),
	'entry', (select to_jsonb(t) from pg_publication_tables t
		where pubname = n.publication and schemaname = s.nspname and tablename = c.relname),
	'membership', (select jsonb_agg(r.oid) from pg_publication_rel r join pg_publication p on p.oid = prpubid
		where pubname = n.publication and prrelid = c.oid),
	'columns', (select jsonb_object_agg(attname, jsonb_build_object('version', xmin::text,
			'is_generated', attgenerated <> ''))
		from pg_attribute where attrelid = c.oid and attnum > 0 and not attisdropped),
	'types', (with recursive used(type) as (select c.reltype union
			select unnest(array[typelem, typbasetype]
				|| array(select atttypid from pg_attribute where attrelid = typrelid)
				|| array(select rngsubtype from pg_range where rngtypid = type))
			from used join pg_type on oid = type)
		select jsonb_agg(jsonb_build_array(array(select enumlabel from pg_enum where enumtypid = type order by oid),
			array(select a.xmin::text from pg_attribute a where attrelid = typrelid order by attnum)) order by type)
		from used join pg_type on oid = type),
	'parts', (select jsonb_agg(jsonb_build_object('name', p.oid::regclass::text, 'is_full', p.relreplident = 'f',
			'is_logged', p.relpersistence = 'p', 'is_foreign', p.relkind = 'f',
			'file', case when p.oid <> c.oid then p.relfilenode::bigint end,
			'identity', (select jsonb_agg(attname order by attnum)
				from pg_index i
					join pg_attribute on attrelid = indrelid and attnum = any((indkey::int2[])[:indnkeyatts - 1])
				where indrelid = p.oid and indimmediate
					and case p.relreplident when 'd' then indisprimary when 'i' then indisreplident end))
			order by p.oid)
		from pg_class p
		where p.relkind <> 'p' and (p.oid = c.oid or p.oid in (select relid from pg_partition_tree(c.oid))))
)::text
from (select ?::text as "table", ?::text as publication) as n
	join pg_class c on c.oid = to_regclass(n."table") join pg_namespace s on s.oid = c.relnamespace`

// setup is all that a server has of a table on which its changes depend. Its JSON also differs after any change that
// the log leaves out, such as a column that is rewritten, a label of an enum that is renamed, or a partition that is
// truncated or attached.
type setup struct {
	Table        uint32 `json:"table"`
	Kind         string `json:"kind"`
	WALLevel     string `json:"wal_level"`
	User         string `json:"user"`
	MayReplicate bool   `json:"may_replicate"`
	IsStandby    bool   `json:"is_standby"`
	HidesRows    bool   `json:"hides_rows"`
	HasChildren  bool   `json:"has_children"`
	// Publication is nil if there is none, and Entry if it lacks the table.
	Publication *struct {
		Inserts   bool `json:"pubinsert"`
		Updates   bool `json:"pubupdate"`
		Deletes   bool `json:"pubdelete"`
		Truncates bool `json:"pubtruncate"`
		ViaRoot   bool `json:"pubviaroot"`
	} `json:"publication"`
	Entry *struct {
		// Columns is nil before PostgreSQL 15, which publishes all.
		Columns   []string `json:"attnames"`
		RowFilter string   `json:"rowfilter"`
	} `json:"entry"`
	Columns map[string]struct {
		IsGenerated bool `json:"is_generated"`
	} `json:"columns"`
	// Parts has the table itself, or its partitions.
	Parts []struct {
		Name      string   `json:"name"`
		IsFull    bool     `json:"is_full"`
		IsLogged  bool     `json:"is_logged"`
		IsForeign bool     `json:"is_foreign"`
		Identity  []string `json:"identity"`
	} `json:"parts"`
}

func publicationOf(table *schema.Table) string {
	return cmp.Or(connector.Publication.In(table.Settings), connector.SQLTable.In(table.Settings))
}

// describeSetup returns a setup as JSON, or nothing if the table is gone.
func (c *conn) describeSetup(ctx context.Context, table *schema.Table) (string, error) {
	rows, err := c.Select(ctx, describeFollowed, dialect.TableName(table.Settings), publicationOf(table))
	if err != nil || len(rows) == 0 {
		return "", err
	}
	return rows[0][0], nil
}

// checkSetup returns the table's number. Its error has all that keeps the job from seeing every change, each with the
// SQL that mends it.
func checkSetup(described string, q *sqltext.Query) (table uint32, err error) {
	var s setup
	if err := json.Unmarshal([]byte(described), &s); err != nil {
		return 0, fmt.Errorf("the server does not describe the table: %w", err)
	}
	name := dialect.TableName(q.Settings)
	switch {
	case s.Kind != "r" && s.Kind != "p":
		return 0, fmt.Errorf("%s is not a table, and only a table can be followed; use refresh in place of follow",
			name)
	case s.Kind == "r" && s.HasChildren:
		return 0, fmt.Errorf("other tables inherit from %s, and their changes are not its own; "+
			"use refresh in place of follow", name)
	}
	return s.Table, errors.Join(slices.Concat(s.checkServer(name), s.checkPublication(q), s.checkIdentity(q))...)
}

func mend(problem, statement string, args ...any) error {
	return fmt.Errorf(problem+"; this mends it:\n  "+statement+";", args...)
}

func (s *setup) checkServer(table string) (faults []error) {
	if s.WALLevel != "logical" {
		faults = append(faults, mend("follow needs the wal_level logical, and the server has %s, which it changes "+
			"only when it is restarted", "alter system set wal_level = logical", s.WALLevel))
	}
	user := dialect.Quote(s.User)
	if !s.MayReplicate {
		faults = append(faults, mend("the user %s may not follow changes", "alter role %[1]s replication", user))
	}
	if s.HidesRows {
		faults = append(faults, mend("row security hides rows of %s from this user, but not their changes",
			"alter role %s bypassrls", table, user))
	}
	if s.IsStandby {
		faults = append(faults, errors.New("synchronous_standby_names matches this job, so commits would count as "+
			"replicated once it has them; name the real standbys there, as in\n"+
			"  alter system set synchronous_standby_names = 'standby1'; select pg_reload_conf();"))
	}
	for _, part := range s.Parts {
		if part.IsForeign {
			faults = append(faults, fmt.Errorf("the partition %s is a foreign table, whose changes are not logged; "+
				"use refresh in place of follow", part.Name))
		} else if !part.IsLogged {
			faults = append(faults, mend("the changes of %s are not logged", "alter table %[1]s set logged", part.Name))
		}
	}
	return faults
}

func (s *setup) checkPublication(q *sqltext.Query) (faults []error) {
	table, publication, p := dialect.TableName(q.Settings), dialect.Quote(publicationOf(q.Table)), s.Publication
	for _, c := range q.Fetched() {
		if name := q.Live[c.Name].Name; s.Columns[name].IsGenerated {
			faults = append(faults, fmt.Errorf("the column %s is generated, so no publication has it; "+
				"leave it out, and compute it in the spec", dialect.Quote(name)))
		}
	}
	if p == nil {
		create := "create publication %[1]s for table %[2]s"
		if s.Kind == "p" {
			create += " with (publish_via_partition_root = true)"
		}
		return append(faults, mend("there is no publication %s", create, publication, table))
	}
	if !p.Inserts || !p.Updates || !p.Deletes || !p.Truncates {
		faults = append(faults, mend("the publication %s leaves out some kinds of change",
			"alter publication %[1]s set (publish = 'insert, update, delete, truncate')", publication))
	}
	const again = "alter publication %[1]s drop table %[2]s; alter publication %[1]s add table %[2]s"
	switch {
	case s.Kind == "p" && !p.ViaRoot:
		return append(faults, mend("the publication %s gives changes as those of the partitions of %s",
			"alter publication %[1]s set (publish_via_partition_root = true)", publication, table))
	case s.Entry == nil:
		return append(faults, mend("the publication %s lacks the table %s", "alter publication %[1]s add table %[2]s",
			publication, table))
	case s.Entry.RowFilter != "":
		return append(faults, mend("the publication %s leaves out rows of %s", again, publication, table))
	}
	for _, c := range q.Fetched() {
		if name := q.Live[c.Name].Name; s.Entry.Columns != nil && !slices.Contains(s.Entry.Columns, name) {
			return append(faults, mend("the publication %[1]s leaves out the column %[3]s", again, publication, table,
				dialect.Quote(name)))
		}
	}
	return faults
}

// checkIdentity makes sure that a delete, and an update of the key, say which key they end.
func (s *setup) checkIdentity(q *sqltext.Query) (faults []error) {
	var key []string
	for _, name := range q.Key {
		if q.Live[name] == nil {
			return []error{fmt.Errorf("the server has no column %s, which is in the key", schema.Quote(name))}
		}
		key = append(key, q.Live[name].Name)
	}
	for _, part := range s.Parts {
		isOutside := func(name string) bool { return !slices.Contains(part.Identity, name) }
		if !part.IsFull && !part.IsForeign && slices.ContainsFunc(key, isOutside) {
			faults = append(faults, mend("the key (%s) is outside the replica identity of %s, "+
				"so a delete does not say which row it ends", "alter table %[2]s replica identity full",
				strings.Join(key, ", "), part.Name))
		}
	}
	return faults
}
